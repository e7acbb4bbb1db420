<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0"><channel><title>Courier</title>
<item><title>Earthquake in Marlow</title><link>https://www2.courier.example/quake?zq=rss&amp;ref=1</link></item>
<item><title>Drivers strike</title><link>https://out.example/go?url=https%3A%2F%2Fpost.example%2Fstrike</link><guid isPermaLink="false">77</guid></item>
<item><title>Comet returns</title><link>https://courier.example/comet</link><guid>urn:comet</guid></item>
<item><title>First notice</title><link>https://courier.example/spip.php?breve1</link></item>
<item><title>Second page</title><link>https://courier.example/spip.php?breve2</link></item>
<item><title>Earlier</title><link>https://courier.example/now</link></item>
<item><title>Later</title><link>https://courier.example/now</link></item>
</channel></rss>
