"""Vector painting of the novel demo's portraits and backgrounds."""
