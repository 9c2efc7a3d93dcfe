"""Planning, rendering and publishing an edition."""
