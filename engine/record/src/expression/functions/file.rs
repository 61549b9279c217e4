//! `file:` functions, which take a path apart without looking at the disk. An empty path gives null.

const SEPARATORS: [char; 2] = ['/', '\\'];

functions! { frame;
    Nothing {
        /// The last part of a path.
        "file:fileName"(path: text) => present(&path).map(name);
        /// A path without its last part.
        "file:parentPath"(path: text) =>
            present(&path).map(|path| path.rfind(SEPARATORS).map_or("", |at| &path[..at.max(1)]));
        /// What follows the last dot of a file's name.
        "file:fileExtension"(path: text) => present(&path).map(|path| extension(path).unwrap_or(""));
        /// A path without the last dot of its file's name, and what follows it.
        "file:removeExtension"(path: text) =>
            present(&path).map(|path| extension(path).map_or(path, |tail| &path[..path.len() - tail.len() - 1]));
        /// One part of a path: 0 is the first and -1 the last. Null if there is no such part.
        "file:pathElement"(path: text, index: long) => {
            let mut parts = path.split('/').filter(|part| !part.is_empty());
            if index < 0 { parts.nth_back(!index as usize) } else { parts.nth(index as usize) }
        };
    }
}

fn present(path: &str) -> Option<&str> {
    (!path.is_empty()).then_some(path)
}

fn name(path: &str) -> &str {
    path.rsplit_once(SEPARATORS).map_or(path, |(_, name)| name)
}

fn extension(path: &str) -> Option<&str> {
    name(path).rsplit_once('.').map(|(_, extension)| extension)
}
