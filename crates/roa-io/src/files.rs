//! Whole files or none, locks, and hashes.

use crate::error::at;
use crate::{Error, process};
use roa_core::{Observer, Progress};
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

const TEMPORARY: &str = ".roa-writing-";
/// The most bytes in a JSON file of a result folder: a hundred times the largest model.
const MAX_JSON: u64 = 256 << 20;

/// Writes `root/name` whole or not at all. The draft lies in `root`, so subfolders never show one.
pub(crate) fn write(
    root: &Path,
    name: impl AsRef<Path>,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let path = root.join(name);
    let attempt = || {
        create_folder(parent(&path))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut draft = BufWriter::new(builder.prefix(TEMPORARY).tempfile_in(root)?);
        contents(&mut draft)?;
        let draft = draft.into_inner()?;
        draft.as_file().sync_data()?;
        draft.persist(&path)?;
        sync_folder(parent(&path))
    };
    attempt().map_err(at(&path))
}

pub(crate) fn write_text(root: &Path, name: impl AsRef<Path>, text: &str) -> Result<(), Error> {
    write(root, name, |out| out.write_all(text.as_bytes()))
}

pub(crate) fn write_json(
    root: &Path,
    name: &str,
    value: &impl serde::Serialize,
) -> Result<(), Error> {
    write(root, name, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        out.write_all(b"\n")
    })
}

/// The value in a JSON file, or `None` if there is no such file.
pub(crate) fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_JSON + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(at(path))?,
    };
    if bytes.len() as u64 > MAX_JSON {
        return Err(Error::folder(path, format!("it is over the limit of {} MB", MAX_JSON >> 20)));
    }
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|e| Error::folder(path, e))
}

pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.and_then(|()| sync_folder(parent(path))).map_err(at(path)),
    }
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<(), Error> {
    create_folder(parent(to)).map_err(at(to))?;
    fs::rename(from, to).map_err(at(from))?;
    [to, from].into_iter().try_for_each(|path| sync_folder(parent(path)).map_err(at(path)))
}

/// Makes a folder and any that lead to it, so that they outlast a power cut.
pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let is_new = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let new: Vec<&Path> = path.ancestors().take_while(is_new).collect();
    fs::create_dir_all(path)?;
    new.into_iter().try_for_each(|folder| sync_folder(parent(folder)))
}

/// Puts a folder's list of names on disk, where that can be asked for.
///
/// Windows opens no folder as a file, and some network file systems sync none.
fn sync_folder(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(path).and_then(|folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Waits to be the only writer in `root`. The system releases the lock however the process ends.
pub(crate) fn lock(root: &Path, observer: &dyn Observer) -> Result<File, Error> {
    let path = root.join(".lock");
    // Windows locks no file that is open only for appending.
    let file = File::options().create(true).write(true).truncate(false).open(&path);
    let file = file.map_err(at(&path))?;
    process::poll(|| match file.try_lock() {
        Ok(()) => Some(Ok(())),
        Err(TryLockError::Error(error)) => {
            let cause = format!(
                "its file system gives no lock, which keeps two jobs from writing at once: {error}. Use a folder on a local disk and copy it afterwards, or have locks turned on: Lustre needs the mount option `flock`, and NFS its lock service"
            );
            Some(Err(Error::folder(root, cause)))
        }
        Err(TryLockError::WouldBlock) => {
            let activity = "waiting for another roa to finish with the folder";
            observer.progress(Progress { activity, done: 0, total: 0 });
            observer.cancelled().then_some(Err(Error::Interrupted))
        }
    })?;
    for entry in fs::read_dir(root).map_err(at(root))?.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(TEMPORARY.as_bytes()) {
            remove(&entry.path())?;
        }
    }
    Ok(file)
}

pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    roa_logs::sha256(bytes.as_ref()).expect("memory can be read")
}

pub(crate) fn hash_file(path: &Path) -> io::Result<String> {
    roa_logs::sha256(File::open(path)?)
}

/// Writes a file that must not exist yet, such as a new problem file.
pub fn create_file(path: &Path, text: &str) -> Result<(), Error> {
    if path.symlink_metadata().is_ok() {
        return Err(Error::folder(
            path,
            "it exists already, and is left as it is; choose another name",
        ));
    }
    replace_file(path, text)
}

/// Writes a file whole or not at all, in place of any that is there.
pub(crate) fn replace_file(path: &Path, text: &str) -> Result<(), Error> {
    let name = path.file_name().ok_or_else(|| Error::folder(path, "this is not a file's name"))?;
    write_text(parent(path), name, text)
}
