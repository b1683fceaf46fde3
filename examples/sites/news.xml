<?xml version="1.0" encoding="UTF-8"?>
<!-- The same site as news.toml. -->
<site name="harbour-news" recrawl="6h">
  <seeds>http://127.0.0.1:8000/news/index.html</seeds>
  <next_page>a[rel=next]</next_page>
  <records name="article" each="ul.stories > li" key="url" follow="url">
    <fields>
      <url css="h2 a" type="url" required="true"/>
      <title css="h2"/>
      <published css="time" type="date"/>
      <section css=".section" default="General"/>
    </fields>
    <detail>
      <title css="article h1"/>
      <author css=".byline" regex="By (.+)"/>
      <text css="article .body" required="true"/>
      <tags css=".tags a" many="true"/>
    </detail>
  </records>
</site>
