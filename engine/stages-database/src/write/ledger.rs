//! The row in which a run's checkpoint is kept, and the lock that lets one run at a time write.
//!
//! The row's revision makes writes exactly once: a transaction commits only if it raises the revision that its run last
//! saw. The lock spares a rival the work, and the duplicate keys. It also names the session to end if its holder
//! freezes.

use std::time::Duration;

use millrace_stage::StageError;
use sha2::{Digest, Sha256};

use crate::{Dialect, Failure, Outcome, Session, Table};

pub const CHECKPOINTS: &str = "millrace_checkpoints";
const LOCK_NOT_AVAILABLE: &str = "55P03";

pub struct Ledger {
    /// Of the table, which may have a schema before it.
    table_name: String,
    run: String,
    /// How long another run's transaction may stand in the way.
    patience: Duration,
    /// The table's quoted name, once it has been found.
    table: String,
    /// 0 while there is no row.
    revision: u64,
}

impl Ledger {
    pub fn new(table_name: String, run: String, patience: Duration) -> Self {
        Self { table_name, run, patience, table: String::new(), revision: 0 }
    }

    /// Finds the table, or creates it. No transaction may be open.
    pub fn open(&mut self, session: &mut Session) -> Outcome<()> {
        let mut table = Table::find(session, "", &self.table_name)?;
        if table.is_none() {
            let (schema, name) = self.table_name.split_once('.').unwrap_or(("", &self.table_name));
            let (text, options) = match session.dialect() {
                Dialect::MySql => ("LONGTEXT", " ENGINE = InnoDB COLLATE = utf8mb4_bin"),
                Dialect::Postgres | Dialect::Sqlite => ("TEXT", ""),
            };
            let columns = format!(
                "run CHAR(64) PRIMARY KEY, name TEXT NOT NULL, revision BIGINT NOT NULL, checkpoint {text} NOT NULL"
            );
            let created = session
                .execute(&format!("CREATE TABLE {} ({columns}){options}", session.dialect().table(schema, name)));
            // Another run may have been quicker.
            table = Table::find(session, "", &self.table_name)?;
            if table.is_none() {
                created?;
            }
        }
        let table = table.filter(|table| table.is_transactional);
        self.table = table.ok_or_else(|| Failure::new("the table of checkpoints has no transactions"))?.sql_name;
        Ok(())
    }

    /// Begins a transaction with the lock held. A holder that keeps it for too long has its session ended.
    pub fn begin(&self, session: &mut Session) -> Outcome<()> {
        if self.try_begin(session)? {
            return Ok(());
        }
        // That fails if the holder has just left, which is as good.
        let ended = self.end_holder(session);
        match self.try_begin(session)? {
            true => Ok(()),
            false => ended.and(Err(Failure::new("another run of this pipeline goes on holding its lock"))),
        }
    }

    /// Takes the row as it is now for the one to go on from.
    pub fn recall(&mut self, session: &mut Session) -> Outcome<Option<String>> {
        let row = self.row(session, "revision, checkpoint")?;
        self.revision = revision_in(&row);
        Ok(row.into_iter().nth(1))
    }

    pub fn is_current(&self, session: &mut Session) -> Outcome<bool> {
        Ok(revision_in(&self.row(session, "revision")?) == self.revision)
    }

    /// Commits with the checkpoint, unless the row has changed.
    pub fn commit(&mut self, session: &mut Session, checkpoint: &str) -> Outcome<bool> {
        let (dialect, table, revision) = (session.dialect(), &self.table, self.revision);
        let [run, name, checkpoint] = [&self.key(), &self.run, checkpoint].map(|text| dialect.text(text));
        let changed = session.execute(&match revision {
            0 => format!(
                "INSERT INTO {table} (run, name, revision, checkpoint)
                 VALUES ({run}, {name}, 1, {checkpoint})"
            ),
            _ => format!(
                "UPDATE {table} SET revision = revision + 1, checkpoint = {checkpoint}
                 WHERE run = {run} AND revision = {revision}"
            ),
        });
        if changed.as_ref().is_err_and(|failure| failure.is_in(&["23"])) || changed? == 0 {
            return Ok(false);
        }
        let [high, low] = self.lock();
        session.execute(&match dialect {
            Dialect::MySql => format!("COMMIT; DO RELEASE_LOCK('millrace-{high}-{low}')"),
            Dialect::Postgres | Dialect::Sqlite => "COMMIT".to_owned(),
        })?;
        self.revision += 1;
        Ok(true)
    }

    pub fn overtaken() -> StageError {
        StageError::new(StageError::OVERTAKEN, "Another run of this pipeline has written to the database meanwhile.")
    }

    fn try_begin(&self, session: &mut Session) -> Outcome<bool> {
        let ([high, low], seconds, begin) = (self.lock(), self.patience.as_secs(), session.dialect().begin_writing());
        match session.dialect() {
            Dialect::Postgres => {
                let lock =
                    format!("SET LOCAL lock_timeout = '{seconds}s'; SELECT pg_advisory_xact_lock({high}, {low})");
                match session.execute(&format!("{begin}; {lock}; SET LOCAL lock_timeout TO DEFAULT")) {
                    Err(failure) if failure.is_in(&[LOCK_NOT_AVAILABLE]) => session.execute("ROLLBACK").map(|_| false),
                    other => other.map(|_| true),
                }
            }
            Dialect::MySql
                if session.texts(&format!("SELECT GET_LOCK('millrace-{high}-{low}', {seconds})"))? != [["1"]] =>
            {
                Ok(false)
            }
            // SQLite's transaction is the lock.
            Dialect::MySql | Dialect::Sqlite => session.execute(begin).map(|_| true),
        }
    }

    fn end_holder(&self, session: &mut Session) -> Outcome<u64> {
        let [high, low] = self.lock();
        if session.dialect() == Dialect::MySql {
            let holder = session.texts(&format!("SELECT IS_USED_LOCK('millrace-{high}-{low}')"))?.concat().concat();
            return holder.parse::<u64>().map_or(Ok(0), |holder| session.execute(&format!("KILL {holder}")));
        }
        session.execute(&format!(
            "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_database d ON d.oid = database
             WHERE datname = current_database() AND locktype = 'advisory' AND granted
             AND classid = {high} AND objid = {low} AND objsubid = 2"
        ))
    }

    /// Empty if there is none.
    fn row(&self, session: &mut Session, columns: &str) -> Outcome<Vec<String>> {
        let run = session.dialect().text(&self.key());
        Ok(session.texts(&format!("SELECT {columns} FROM {} WHERE run = {run}", self.table))?.concat())
    }

    /// A name may be too long for a key.
    fn key(&self) -> String {
        crate::row::hex(&Sha256::digest(&self.run)).collect()
    }

    /// Two numbers of 31 bits.
    fn lock(&self) -> [u32; 2] {
        let digest = Sha256::digest(format!("{}/{}", self.table, self.run));
        [0, 4].map(|at| u32::from_be_bytes([digest[at] >> 1, digest[at + 1], digest[at + 2], digest[at + 3]]))
    }
}

fn revision_in(row: &[String]) -> u64 {
    row.first().and_then(|revision| revision.parse().ok()).unwrap_or(0)
}
