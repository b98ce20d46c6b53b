"""What the files in a folder are, by the ends of their names."""

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".heic", ".heif", ".hif", ".webp", ".png", ".tif", ".tiff"}
)
RAW_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"}
)
RECORD_SUFFIXES = frozenset(
    {".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".geojson", ".xml"}
    | {".gz", ".bz2", ".xz", ".zst"}
)
