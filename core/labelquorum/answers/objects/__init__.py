"""What masks, boxes, points and spans share: reading regions, matching them into objects, and judging the objects."""
