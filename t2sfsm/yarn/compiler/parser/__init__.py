"""The parser, from source lines to syntax trees. Its entry point is `nodes.parse_nodes`."""
