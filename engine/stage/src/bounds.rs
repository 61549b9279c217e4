//! The files that an engine's pipelines may touch.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use millrace_model::PRIVATE_MARK;

use crate::SettingError;

/// A process's environment, with its token and its credentials, can be read there.
const PROCESSES: &str = "/proc";
/// As many as Linux follows.
const MAX_LINKS: u32 = 40;

/// Cheap to clone. The default, which `millrace run` has, allows everything.
#[derive(Debug, Clone, Default)]
pub struct Bounds(Option<Arc<Limits>>);

/// Its paths are real: absolute, and without links or `..`.
#[derive(Debug)]
struct Limits {
    own: PathBuf,
    allowed: Vec<PathBuf>,
    denied: Vec<PathBuf>,
}

impl Bounds {
    /// `own` is where relative paths start, which is always open. If any folders are `allowed`, nothing else is.
    pub fn new(own: &Path, allowed: &[PathBuf], denied: &[PathBuf]) -> io::Result<Self> {
        let all_real = |paths: &[PathBuf]| paths.iter().map(|path| real(path)).collect::<io::Result<Vec<_>>>();
        let denied = [all_real(denied)?, vec![PROCESSES.into()]].concat();
        Ok(Self(Some(Arc::new(Limits { own: real(own)?, allowed: all_real(allowed)?, denied }))))
    }

    /// Judges where the path leads now, whether or not anything is there.
    pub fn check(&self, path: &Path) -> io::Result<()> {
        let Some(limits) = &self.0 else { return Ok(()) };
        let path = real(path)?;
        let is_within = |folders: &[PathBuf]| folders.iter().any(|folder| path.starts_with(folder));
        let mut marked = path.ancestors().take_while(|folder| *folder != limits.own);
        let reason = if is_within(&limits.denied) {
            "it is closed to pipelines on this engine"
        } else if marked.any(|folder| folder.join(PRIVATE_MARK).exists()) {
            "it is in the data folder of a hub or an engine, which is closed to pipelines"
        } else if !(limits.allowed.is_empty() || is_within(&limits.allowed) || path.starts_with(&limits.own)) {
            "it is outside the folders that this engine's pipelines may use"
        } else {
            return Ok(());
        };
        Err(io::Error::new(ErrorKind::PermissionDenied, reason))
    }

    /// [`Self::check`], for a path that the setting `field` gives.
    pub fn check_setting(&self, field: &str, path: &Path) -> Result<(), SettingError> {
        self.check(path).map_err(|reason| {
            SettingError::new(field, format!("{} cannot be used: {reason}.", path.display())).with_code("out_of_bounds")
        })
    }

    /// For an entry of a folder that has passed. Of a plain file, its name nearly always tells.
    pub fn admits_entry(&self, path: &Path, is_plain_file: bool) -> bool {
        let may_be_denied = |limits: &Arc<Limits>| limits.denied.iter().any(|it| it.file_name() == path.file_name());
        (is_plain_file && !self.0.as_ref().is_some_and(may_be_denied)) || self.check(path).is_ok()
    }
}

/// Unlike `canonicalize`, this also resolves what does not exist yet, and a link to that.
fn real(path: &Path) -> io::Result<PathBuf> {
    fn follow(resolved: &mut PathBuf, rest: &Path, links: &mut u32) -> io::Result<()> {
        for part in rest.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = resolved.pop(),
                part => resolved.push(part),
            }
            // Its links lead to whatever a process has open, and not always by a path.
            if let Some(target) = resolved.read_link().ok().filter(|_| !resolved.starts_with(PROCESSES)) {
                *links = links.checked_sub(1).ok_or_else(|| io::Error::other("it leads through too many links"))?;
                resolved.pop();
                follow(resolved, &target, links)?;
            }
            if resolved.starts_with(PROCESSES) {
                break;
            }
        }
        Ok(())
    }
    let (mut resolved, mut links) = (PathBuf::new(), MAX_LINKS);
    follow(&mut resolved, &std::path::absolute(path)?, &mut links).map(|()| resolved)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_spelling_of_a_path_leads_out_of_bounds() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |path: &str| scratch.path().join(path);
        for folder in ["hub/engine/files", "open/inner", "other"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        for folder in ["hub", "hub/engine"] {
            fs::write(at(folder).join(PRIVATE_MARK), "").unwrap();
        }
        let links =
            [("open/hub", "../hub"), ("open/dangling", "../hub/new"), ("open/out", "../other"), ("open/loop", "loop")];
        for (link, target) in links.into_iter().chain([("other/in", "../open/inner"), ("open/process", "/proc/self")]) {
            symlink(target, at(link)).unwrap();
        }
        let bounds = |allowed: &[PathBuf]| Bounds::new(&at("hub/engine/files"), allowed, &[at("open/key")]).unwrap();
        let (free, confined) = (bounds(&[]), bounds(&[at("open")]));
        for (path, is_free, is_confined) in [
            ("hub/engine/files/new/deeper", true, true),
            ("open/new", true, true),
            ("other/in/../file", true, true),
            ("opener", true, false),
            ("open/out/file", true, false),
            ("open/missing/../../other", true, false),
            ("hub/hub.key", false, false),
            ("hub/engine/files/../instance", false, false),
            ("hub/engine/files-2", false, false),
            ("open/hub/hub.key", false, false),
            ("open/dangling", false, false),
            ("open/key", false, false),
            ("open/loop", false, false),
            ("open/process/environ", false, false),
            ("open/process/cwd/../../../tmp", false, false),
        ] {
            assert_eq!(
                (free.check(&at(path)).is_ok(), confined.check(&at(path)).is_ok()),
                (is_free, is_confined),
                "{path}"
            );
            assert!(Bounds::default().check(&at(path)).is_ok());
        }
        assert!(free.admits_entry(&at("open/file"), true) && !free.admits_entry(&at("open/key"), true));
    }
}
