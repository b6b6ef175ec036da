//! What the fuzz targets share. A reader may refuse any input, but may not panic, hang or run out of memory.

use std::path::Path;
use std::sync::LazyLock;

use tempfile::NamedTempFile;

/// The path of a file that holds these bytes, until the next call.
pub fn file(bytes: &[u8]) -> &'static Path {
    static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().expect("a temporary file"));
    std::fs::write(FILE.path(), bytes).expect("room for a temporary file");
    FILE.path()
}
