//! The replication slot, with which the server keeps the log that has not been read.

use std::time::{Duration, Instant};

use millrace_stage::{SettingError, StageError};

use super::lsn::Lsn;
use super::wire::{Failure, Outcome, Wire, quoted_name, quoted_text};

/// The server may take a while to notice that the last run's connection has ended.
const RELEASE: Duration = Duration::from_secs(10);
/// A name has 63 bytes, and those of the publications are longer than the slot's.
const LONGEST_NAME: usize = 55;
const START_AGAIN: &str = "To start again, reset the origin, and take a snapshot to make up for what was missed.";

pub struct Slot {
    plugin: String,
    is_of_this_database: bool,
    /// The process that is using it.
    user: String,
    is_invalid: bool,
    pub confirmed: Lsn,
}

impl Slot {
    pub fn check_name(name: &str) -> Result<(), SettingError> {
        let is_allowed = |letter: u8| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == b'_';
        if name.len() <= LONGEST_NAME && name.bytes().all(is_allowed) {
            return Ok(());
        }
        let message = format!("A slot's name has up to {LONGEST_NAME} lower-case letters, digits and underscores.");
        Err(SettingError::new("slot", message).with_code("JDBC_408"))
    }

    pub async fn find(wire: &mut Wire, name: &str) -> Outcome<Option<Self>> {
        let query = format!(
            "SELECT plugin, database = current_database(), active_pid, wal_status, confirmed_flush_lsn
             FROM pg_catalog.pg_replication_slots WHERE slot_name = {}",
            quoted_text(name)
        );
        Ok(wire.rows(&query).await?.pop().map(|[plugin, is_ours, user, status, confirmed]| Self {
            plugin,
            is_of_this_database: is_ours == "t",
            user,
            is_invalid: status == "lost",
            confirmed: confirmed.parse().unwrap_or_default(),
        }))
    }

    /// Waits for it to be free, if it is there.
    pub async fn find_free(wire: &mut Wire, name: &str) -> Result<Option<Self>, StageError> {
        let deadline = Instant::now() + RELEASE;
        loop {
            let found =
                Self::find(wire, name).await.map_err(|it| it.ending_run("JDBC_407", "Finding the slot failed"))?;
            let Some(Self { user, .. }) = found.as_ref().filter(|slot| !slot.user.is_empty()) else { return Ok(found) };
            if Instant::now() > deadline {
                let message =
                    format!("The server's process {user} is using the slot {name}. Each pipeline needs its own.");
                return Err(StageError::new("slot_in_use", message));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Whether this origin could have made it.
    pub fn check_kind(&self, name: &str) -> Result<(), SettingError> {
        let problem = match self.plugin.as_str() {
            "" => "is for physical replication".to_owned(),
            _ if !self.is_of_this_database => "belongs to another database".to_owned(),
            "pgoutput" => return Ok(()),
            plugin => format!("is decoded by {plugin}, and not by pgoutput"),
        };
        Err(SettingError::new("slot", format!("The slot {name} {problem}. Give a new name.")).with_code("JDBC_407"))
    }

    /// Fails unless the server still has every change from the saved position on.
    pub fn check_continuity(slot: Option<&Self>, name: &str, saved: Option<Lsn>) -> Result<(), StageError> {
        let (code, message) = match (slot, saved) {
            (None, Some(saved)) => {
                ("slot_lost", format!("The slot {name} is gone, and with it the changes since {saved}. {START_AGAIN}"))
            }
            (Some(Self { is_invalid: true, .. }), _) => {
                let cause = "as it does with one that is more than max_slot_wal_keep_size behind";
                ("slot_lost", format!("The server has given up the slot {name}, {cause}. Drop it. {START_AGAIN}"))
            }
            (Some(&Self { confirmed, .. }), Some(saved)) if confirmed > saved => {
                let fact = format!("The slot {name} is at {confirmed}, ahead of the offset at {saved}");
                ("slot_advanced", format!("{fact}: something else has read, advanced or replaced it. {START_AGAIN}"))
            }
            _ => return Ok(()),
        };
        Err(StageError::new(code, message))
    }

    /// It waits for the transactions that are under way. A temporary one ends with its connection.
    pub async fn create(wire: &mut Wire, name: &str, is_temporary: bool) -> Outcome<Lsn> {
        Self::create_with(wire, name, if is_temporary { "TEMPORARY" } else { "" }, "NOEXPORT_SNAPSHOT").await
    }

    /// Begins a transaction that sees exactly what was committed before the position that it returns.
    pub async fn begin_snapshot(wire: &mut Wire) -> Outcome<Lsn> {
        let name = format!("millrace_snapshot_{:016x}", fastrand::u64(..));
        wire.run("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ").await?;
        let position = Self::create_with(wire, &name, "TEMPORARY", "USE_SNAPSHOT").await?;
        wire.run(&format!("DROP_REPLICATION_SLOT {name}")).await.map(|()| position)
    }

    async fn create_with(wire: &mut Wire, name: &str, lifetime: &str, snapshot: &str) -> Outcome<Lsn> {
        let command = format!("CREATE_REPLICATION_SLOT {} {lifetime} LOGICAL pgoutput {snapshot}", quoted_name(name));
        let [_name, position] = wire.row(&command).await?;
        position.parse().map_err(Failure::new)
    }
}
