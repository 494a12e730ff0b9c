"""What all stages of a crawl share: URLs, scope, reasons, links and counts."""
