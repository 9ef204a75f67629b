//! An index as one file, which another checkout can start from.

use std::fs::File;
use std::path::Path;

use graphflow_store::Store;

use crate::indexer::FORMAT;
use crate::{Error, Result};

/// Writes the state that `store` is reading.
pub fn save(store: &Store, file: &Path) -> Result<()> {
    let failed = |cause: String| Error::Save { file: file.to_owned(), cause };
    let folder = std::path::absolute(file).map_err(|error| failed(error.to_string()))?;
    let folder = folder.parent().unwrap_or(&folder);
    if file.exists() && Store::format_of_saved(file).is_err() {
        return Err(failed("it exists, and is no saved index".to_owned()));
    }
    let copy = tempfile::Builder::new().suffix(".graphflow-tmp").tempfile_in(folder);
    let copy = copy.map_err(|error| failed(error.kind().to_string()))?.into_temp_path();
    store.merge_into(&copy, FORMAT).map_err(|error| failed(error.to_string()))?;
    graphflow_files::write_with(file, |out| std::io::copy(&mut File::open(&copy)?, out).map(drop))
        .map_err(|error| failed(error.to_string()))
}

/// `false` if a build that indexes differently wrote it.
pub(crate) fn is_usable(file: &Path) -> Result<bool> {
    let failed = |cause: String| Error::Input { file: file.to_owned(), cause };
    file.metadata().map_err(|error| failed(error.to_string()))?;
    Ok(Store::format_of_saved(file).map_err(|_| failed("it is no saved index".to_owned()))?
        == FORMAT)
}
