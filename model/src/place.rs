//! The places outside a pipeline that its stages read and write, as far as their settings tell before a run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Stands for any text in a name: a wildcard, or what only a run or a record decides.
pub const ANY: &str = "*";
/// Stands for a server whose address only an engine knows.
pub const UNKNOWN_SERVER: &str = "an unknown server";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlaceKind {
    Folder,
    Bucket,
    Table,
    Topic,
    Index,
    Keys,
    Endpoint,
    Mail,
    #[default]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Flow {
    Reads,
    Writes,
}

/// One step of a place's path.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub enum PlaceName {
    /// In which [`ANY`] is the only wildcard.
    Text(String),
    /// For the whole name.
    Regex(String),
}

impl<T: AsRef<str>> From<T> for PlaceName {
    fn from(text: T) -> Self {
        Self::Text(text.as_ref().to_owned())
    }
}

/// It holds no credential.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Place {
    pub kind: PlaceKind,
    /// As in `Kafka`. Places of different products are never the same.
    pub product: &'static str,
    /// Each as `HOST:PORT` or the like. Any of them leads to the place. None for an engine's own disk.
    pub servers: Vec<String>,
    /// As in database, schema and table. That of an absolute folder starts with a blank name.
    pub path: Vec<PlaceName>,
    /// How many of the path's first names come from the server's address, and so may be a connection's.
    pub implied: usize,
    /// Whether all that lies beneath the path belongs to it.
    pub is_deep: bool,
    /// The paths that are left out, although they fit.
    pub except: Vec<Vec<PlaceName>>,
}

/// A stage's use of a place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct End {
    pub flow: Flow,
    pub place: Place,
}

impl Place {
    pub fn new(kind: PlaceKind, product: &'static str, servers: impl IntoIterator<Item = String>) -> Self {
        Self { kind, product, servers: servers.into_iter().collect(), ..Self::default() }
    }

    /// A folder on an engine's own disk.
    pub fn folder(path: &str) -> Self {
        let root = Self::new(PlaceKind::Folder, "Folder", []);
        if path.starts_with('/') { root.named("") } else { root }.within(path)
    }

    #[must_use]
    pub fn named(mut self, name: impl Into<PlaceName>) -> Self {
        self.path.push(name.into());
        self
    }

    /// Goes down a path of names with slashes between, however many of those there are.
    #[must_use]
    pub fn within(mut self, path: &str) -> Self {
        for name in path.split('/') {
            let can_go_up =
                matches!(self.path.last(), Some(PlaceName::Text(last)) if !["", ".."].contains(&last.as_str()));
            match name {
                "" | "." => {}
                ".." if can_go_up => drop(self.path.pop()),
                "**" => return self.deep(true),
                name => self.path.push(name.into()),
            }
        }
        self
    }

    /// Says that the path so far comes from the server's address.
    #[must_use]
    pub fn addressed(self) -> Self {
        Self { implied: self.path.len(), ..self }
    }

    #[must_use]
    pub fn deep(self, is_deep: bool) -> Self {
        Self { is_deep: self.is_deep || is_deep, ..self }
    }

    /// Leaves out what has a name that fits this regular expression, so many steps before the path's last.
    #[must_use]
    pub fn without(mut self, regex: &str, steps_back: usize) -> Self {
        if let Some(at) = self.path.len().checked_sub(steps_back + 1).filter(|_| !regex.is_empty()) {
            let mut left_out = vec![PlaceName::from(ANY); self.path.len()];
            left_out[at] = PlaceName::Regex(regex.to_owned());
            self.except.push(left_out);
        }
        self
    }

    pub fn read(self) -> End {
        End { flow: Flow::Reads, place: self }
    }

    pub fn written(self) -> End {
        End { flow: Flow::Writes, place: self }
    }
}
