"""Checks geodata discovery against Debian's MapServer (`cgi-mapserver`) on loopback.

Usage: python scripts/check_mapserver.py
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

from focuscrawl.extract.geo.capabilities import read_layers
from focuscrawl.extract.geo.endpoints import capabilities_urls

CHINA = (73, 18, 135, 54)
LAYERS = {  # name: title, keywords, EPSG code, extent in that system
    "cn_rivers": ("中国主要河流", "水系,hydrology", 4326, CHINA),
    "cn_roads": ("Roads of China", "transport", 4326, CHINA),
    "alpine": ("Rivers of the Alps", "water", 3857, (556597, 5311972, 1892431, 6274861)),
}
ALPS = (5, 43, 17, 49)  # the last extent, in degrees
VERSIONS = {"WMS": ("1.1.1", "1.3.0"), "WFS": ("1.0.0", "1.1.0", "2.0.0")}
# Three spellings of one endpoint, which serves WMS and WFS.
LINKS = (
    "/cgi-bin/mapserv?map=atlas&SERVICE=WMS&VERSION=1.1.1&REQUEST=GetCapabilities",
    "/cgi-bin/mapserv?MAP=atlas&service=WMS&request=GetMap&layers=alpine&bbox=0,0,1,1",
    "/cgi-bin/mapserv?service=WFS&request=GetFeature&typename=cn_rivers&map=atlas",
)
PORTAL = "<title>Maps of rivers</title><p>Our maps show each river and lake.</p>" + "".join(
    f'<p><a href="{link.replace("&", "&amp;")}">Open</a></p>' for link in LINKS
)


def write_map(home: Path) -> None:
    layers = "".join(
        f"""LAYER NAME "{name}" TYPE POINT STATUS ON EXTENT {" ".join(map(str, extent))}
            PROJECTION "init=epsg:{code}" END FEATURE POINTS {extent[0]} {extent[1]} END END
            METADATA "ows_title" "{title}" "ows_abstract" "About {name}."
                "ows_keywordlist" "{keywords}" "ows_srs" "EPSG:{code}" END
        END
        """
        for name, (title, keywords, code, extent) in LAYERS.items()
    )
    (home / "atlas.map").write_text(
        f"""MAP NAME "atlas" EXTENT -180 -85 180 85 PROJECTION "init=epsg:4326" END
            WEB METADATA "ows_title" "Atlas" "ows_enable_request" "*" END END
            {layers}
        END""",
        encoding="utf-8",
    )
    (home / "mapserver.conf").write_text(
        f'CONFIG ENV MS_MAP_NO_PATH "1" END MAPS atlas "{home / "atlas.map"}" END END'
    )


def serve(mapserv: str, home: Path, requests: list[str]) -> ThreadingHTTPServer:
    class Gateway(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path, _, query = self.path.partition("?")
            if path == "/cgi-bin/mapserv":
                requests.append(query)
                variables = {
                    "MAPSERVER_CONFIG_FILE": str(home / "mapserver.conf"),
                    "REQUEST_METHOD": "GET",
                    "QUERY_STRING": query,
                    "SCRIPT_NAME": path,
                    "SERVER_NAME": "127.0.0.1",
                    "SERVER_PORT": str(server.server_port),
                }
                answer = subprocess.check_output([mapserv], env=variables, timeout=60)
            else:
                answer = f"Content-Type: text/html\r\n\r\n{PORTAL}".encode()
            status = "200 OK" if path in ("/", "/cgi-bin/mapserv") else "404 Not Found"
            self.wfile.write(f"HTTP/1.0 {status}\r\n".encode() + answer)

        def log_message(self, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Gateway)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def confirm(claim: str, found: object, expected: object) -> None:
    print("ok    " if found == expected else "FAILED", claim, flush=True)
    if found != expected:
        sys.exit(f"expected {expected}, found {found}")


def bare(name: str) -> str:
    return name.removeprefix("ms:")  # the namespace that MapServer adds in WFS 2.0


def check_versions(origin: str) -> None:
    urls = sorted({url for link in LINKS for url in capabilities_urls(origin + link)})
    confirm("three links lead to two services", len(urls), 2)
    for url, service in zip(urls, sorted(VERSIONS), strict=True):
        for version in VERSIONS[service]:
            body = build_opener(ProxyHandler({})).open(f"{url}&version={version}").read()
            layers = {bare(layer.name): layer for layer in read_layers(body, url)}
            layers.pop("atlas", None)  # WMS offers the whole map as a layer too
            found = {
                name: (layer.service_version, layer.title, ",".join(layer.keywords), layer.crs[0])
                for name, layer in layers.items()
            }
            expected = {  # MapServer offers features in the map's system
                name: (version, title, keywords, f"EPSG:{code if service == 'WMS' else 4326}")
                for name, (title, keywords, code, _) in LAYERS.items()
            }
            confirm(f"{service} {version}: titles, keywords and systems", found, expected)
            boxes = [layer.bbox and tuple(map(round, layer.bbox)) for layer in layers.values()]
            confirm(f"{service} {version}: boxes", boxes, [CHINA, CHINA, ALPS])


def focuscrawl(*arguments: object) -> bytes:
    variables = {n: v for n, v in os.environ.items() if not n.lower().endswith("_proxy")}
    command = [sys.executable, "-m", "focuscrawl", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env=variables, timeout=180)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return done.stdout


def check_crawls(origin: str, home: Path, requests: list[str]) -> None:
    crawls = {
        (): ["alpine", "cn_rivers", "cn_roads"],
        ("--keywords", "river,河流"): ["alpine", "cn_rivers"],
        ("--keywords", "river,河流", "--bbox", "100,20,110,30"): ["cn_rivers"],
    }
    for number, (flags, names) in enumerate(crawls.items()):
        requests.clear()
        out = home / f"crawl{number}"
        confined = ("--networks", "127.0.0.1", "--delay", 0)
        focuscrawl("crawl", "--out", out, "--seeds", origin, "--geo", *flags, *confined)
        rows = map(json.loads, focuscrawl("export", out, "--records").splitlines())
        found = sorted(
            (row["service"], bare(row["name"])) for row in rows if row["name"] != "atlas"
        )
        expected = [(service, name) for service in sorted(VERSIONS) for name in names]
        confirm(f"{' '.join(('crawl --geo', *flags))}: {', '.join(names)}", found, expected)
        once = [f"map=atlas&service={each}&request=GetCapabilities" for each in sorted(VERSIONS)]
        confirm("each service is asked once, and for nothing else", sorted(requests), once)


def main() -> None:
    mapserv = shutil.which("mapserv")
    if mapserv is None:
        sys.exit("this check needs `mapserv`: apt-get install cgi-mapserver")
    with TemporaryDirectory() as scratch:
        home, requests = Path(scratch), list[str]()
        write_map(home)
        origin = f"http://127.0.0.1:{serve(mapserv, home, requests).server_port}"
        check_versions(origin)
        check_crawls(origin, home, requests)


if __name__ == "__main__":
    main()
