"""Sizes past which input is refused. Each is well above what projects really hold; docs/promises.md lists them."""

MAX_CONFIG_BYTES = 20_000_000  # a taxonomy of 200,000 entries fits
MAX_CONFIG_DEPTH = 100
MAX_TASK_BYTES = 256_000_000
MAX_RESULTS_PER_ANNOTATION = 20_000
MAX_VOTES_PER_TASK = 1_000
MAX_IMAGE_PIXELS = 2**28  # 16,384 x 16,384; a browser's canvas holds no more
MAX_IMAGE_SIDE = 65_535
MAX_RLE_BYTES = 32_000_000
MAX_POLYGON_POINTS = 100_000
MAX_MASK_RUNS = 2_000_000  # in one annotation; a solid object has one in each row of pixels
MAX_MASK_PIECES = 50_000  # in one task; past it, pieces are not matched one by one
MAX_MASK_PAIRS = 1_000_000  # of nearby pieces that are compared in one task
MAX_RASTER_PIXELS = 2**32  # to draw the polygons or bitmasks of one annotation: 350 whole photographs
MAX_OVERLAPS = 2_000_000  # pairs of boxes, points or spans in one task; 40 annotators of 500 objects make 390,000
MAX_COORDINATE = 10_000  # of a box or point, in percent of the image
MAX_TEXT_WORDS = 20_000
MAX_RATING = 1_000
MAX_NUMBER = 1e100  # its square is still a float
MAX_JSON_DEPTH = 100
MAX_REQUEST_BYTES = 256_000_000  # "Retrieve predictions" sends all the selected tasks in one request
