//! Unpacks the zip of a custom library.

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::manifest::MANIFEST_FILE;
use crate::{LibraryError, Result};

const MAX_MEMBERS: usize = 2_000;
const MAX_EXPANDED_BYTES: u64 = 256 * 1024 * 1024;

/// Gives the folder that has the manifest. Zipping a folder puts that one level down.
pub fn unpack(zip: &[u8], scratch: &Path) -> Result<PathBuf> {
    let refused = |reason: &dyn std::fmt::Display| LibraryError::Refused(format!("This zip cannot be used: {reason}."));
    let mut archive = ZipArchive::new(Cursor::new(zip)).map_err(|error| refused(&error))?;
    if archive.len() > MAX_MEMBERS {
        return Err(refused(&format_args!("it has more than {MAX_MEMBERS} members")));
    }
    let (root, mut room, mut homes) = (scratch.join("library"), MAX_EXPANDED_BYTES, Vec::new());
    for at in 0..archive.len() {
        let member = archive.by_index(at).map_err(|error| refused(&error))?;
        let name = member.enclosed_name().ok_or_else(|| refused(&"a member's path leads out of it"))?;
        if member.is_symlink() {
            return Err(refused(&format_args!("{} is a link", name.display())));
        }
        if member.is_dir() || name.starts_with("__MACOSX") {
            continue;
        }
        let path = root.join(&name);
        let folder = path.parent().unwrap_or(&root);
        // The size that a zip states is not trusted.
        let copy =
            fs::create_dir_all(folder).and_then(|()| io::copy(&mut member.take(room + 1), &mut File::create(&path)?));
        let size = copy.map_err(|error| refused(&format_args!("{} does not unpack: {error}", name.display())))?;
        let too_large = || refused(&format_args!("it expands to more than {} MiB", MAX_EXPANDED_BYTES >> 20));
        room = room.checked_sub(size).ok_or_else(too_large)?;
        homes.extend(name.ends_with(MANIFEST_FILE).then(|| folder.to_owned()));
    }
    let home = homes.into_iter().min_by_key(|home| home.components().count());
    home.ok_or_else(|| refused(&format_args!("it has no {MANIFEST_FILE}")))
}
