"""Internet radio: Icecast, Shoutcast and HLS, also behind M3U and PLS links."""
