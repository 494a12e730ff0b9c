"""What a page holds, and what is made from it: Markdown, a saved copy, extracted fields."""
