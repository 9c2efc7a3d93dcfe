<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Sample news</title>
    <description>Invented news in synthetic voices.</description>
    <language>en</language>
    <item>
      <title>The morning news</title>
      <guid isPermaLink="false">bnsumd-sample-morning</guid>
      <enclosure url="morning.mp3" length="877941" type="audio/mpeg"/>
    </item>
    <item>
      <title>Evening round-up</title>
      <guid isPermaLink="false">bnsumd-sample-evening</guid>
      <enclosure url="evening.mp3" length="397079" type="audio/mpeg"/>
    </item>
  </channel>
</rss>
