"""tracker=default: correlation filters and the anchor-free box head, in one loop."""
