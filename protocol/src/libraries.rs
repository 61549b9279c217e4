//! An engine's stage libraries, and the files that are uploaded for them.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The largest custom library or external file that an engine takes.
pub const MAX_UPLOAD_BYTES: usize = 128 * 1024 * 1024;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StageLibrary {
    /// That of a custom one ends in its version, as in `acme@1.2.0`.
    pub name: String,
    pub is_custom: bool,
    pub is_installed: bool,
    /// Its stages run programs on the engine's host, which no folder rule binds.
    pub is_unconfined: bool,
    /// Why it cannot be installed, or a custom one cannot be used.
    pub obstacle: Option<String>,
    /// Their labels.
    pub stages: Vec<String>,
    /// What may be uploaded for it. Blank if nothing.
    pub external: String,
    pub files: Vec<ExternalFile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExternalFile {
    pub name: String,
    pub bytes: u64,
    pub uploaded_at: i64,
}

/// A ticket names the one change that it allows, so the hub's audit trail has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum LibraryChange {
    /// Turns a built-in library on.
    Install {
        library: String,
    },
    /// Turns a built-in library off, or deletes a custom one.
    Uninstall {
        library: String,
    },
    /// Installs the custom library whose zip is the request's body.
    Upload {
        file: String,
    },
    /// Stores the request's body as an external file, in place of any of that name.
    AddFile {
        library: String,
        file: String,
    },
    RemoveFile {
        library: String,
        file: String,
    },
}

impl fmt::Display for LibraryChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Install { library } => write!(f, "Install the library {library}."),
            Self::Uninstall { library } => write!(f, "Uninstall the library {library}."),
            Self::Upload { file } => write!(f, "Install the custom library in {file}."),
            Self::AddFile { library, file } => write!(f, "Upload {file} for the library {library}."),
            Self::RemoveFile { library, file } => write!(f, "Delete {file} of the library {library}."),
        }
    }
}
