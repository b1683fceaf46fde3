"""What it takes to download politely: addresses, robots.txt, HTTP and the browser."""
