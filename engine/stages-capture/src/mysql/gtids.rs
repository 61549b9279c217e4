//! Global transaction ids, which name a transaction alike on each server that has it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gtid {
    /// `source` is a server's UUID, and then perhaps a colon and a tag.
    MySql {
        source: String,
        number: u64,
    },
    MariaDb {
        domain: u32,
        server: u32,
        number: u64,
    },
}

/// The transactions that have been read. A server has only one of the two kinds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Gtids {
    /// For each source, the first and last numbers of runs that are in order and do not touch.
    runs: BTreeMap<String, Vec<(u64, u64)>>,
    /// For each domain, the server and the number of its last.
    domains: BTreeMap<u32, (u32, u64)>,
}

impl Gtids {
    pub fn add(&mut self, gtid: Gtid) {
        match gtid {
            Gtid::MySql { source, number } => self.add_run(source, (number, number)),
            Gtid::MariaDb { domain, server, number } => _ = self.domains.insert(domain, (server, number)),
        }
    }

    pub fn suits(&self, is_mariadb: bool) -> bool {
        if is_mariadb { self.runs.is_empty() } else { self.domains.is_empty() }
    }

    /// As text, one for each source or domain.
    pub fn items(&self) -> impl Iterator<Item = String> {
        let run =
            |&(first, last): &(u64, u64)| if first == last { format!(":{first}") } else { format!(":{first}-{last}") };
        let runs =
            self.runs.iter().map(move |(source, runs)| format!("{source}{}", runs.iter().map(run).collect::<String>()));
        runs.chain(self.domains.iter().map(|(domain, (server, number))| format!("{domain}-{server}-{number}")))
    }

    fn add_run(&mut self, source: String, run: (u64, u64)) {
        let runs = self.runs.entry(source).or_default();
        runs.insert(runs.partition_point(|other| *other < run), run);
        runs.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
    }

    fn add_item(&mut self, item: &str) -> Option<()> {
        let Some((uuid, rest)) = item.split_once(':') else {
            let [domain, server, number] = item.split('-').collect::<Vec<_>>().try_into().ok()?;
            self.domains.insert(domain.parse().ok()?, (server.parse().ok()?, number.parse().ok()?));
            return Some(());
        };
        let is_uuid = uuid.split('-').map(str::len).eq([8, 4, 4, 4, 12])
            && uuid.bytes().all(|it| it == b'-' || it.is_ascii_hexdigit());
        let mut source = is_uuid.then(|| uuid.to_owned())?;
        for part in rest.split(':') {
            if part.starts_with(|letter: char| letter.is_ascii_digit()) {
                let (first, last) = part.split_once('-').unwrap_or((part, part));
                let run: (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
                (0 < run.0 && run.0 <= run.1 && run.1 < u64::MAX).then(|| self.add_run(source.clone(), run))?;
            } else {
                let is_tag =
                    (1..=32).contains(&part.len()) && part.bytes().all(|it| it == b'_' || it.is_ascii_alphanumeric());
                source = is_tag.then(|| format!("{uuid}:{part}"))?;
            }
        }
        self.runs.contains_key(&source).then_some(())
    }
}

impl Display for Gtid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MySql { source, number } => write!(f, "{source}:{number}"),
            Self::MariaDb { domain, server, number } => write!(f, "{domain}-{server}-{number}"),
        }
    }
}

impl Display for Gtids {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.items().collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Gtids {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut gtids, text) = (Self::default(), text.to_lowercase());
        let added =
            text.split(',').map(str::trim).filter(|item| !item.is_empty()).try_for_each(|item| gtids.add_item(item));
        added.map(|()| gtids).ok_or("GTIDs are written as in UUID:1-57 for MySQL, and as in 0-1-57 for MariaDB.")
    }
}

impl TryFrom<String> for Gtids {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Gtids> for String {
    fn from(gtids: Gtids) -> Self {
        gtids.to_string()
    }
}
