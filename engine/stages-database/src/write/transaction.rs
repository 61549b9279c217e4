//! A writer's transaction, in which a statement that is refused can be undone by itself.

use millrace_stage::{Permit, StageError};

use super::Ledger;
use crate::session::Dialer;
use crate::{Dialect, Failure, Login, Outcome, Session};

const MARK: &str = "SAVEPOINT attempt";
const MOVE_MARK: &str = "RELEASE SAVEPOINT attempt; SAVEPOINT attempt";

pub struct Transaction {
    dialer: Dialer,
    permit: Permit,
    /// Its transaction is open, with a savepoint after the last statement that is to stay.
    open: Option<Session>,
    ledger: Option<Ledger>,
    /// What has been written, where changing a table would commit that without its checkpoint.
    journal: Option<Journal>,
}

#[derive(Default)]
struct Journal {
    statements: Vec<String>,
    /// How many of them are before the savepoint.
    marked: usize,
}

impl Transaction {
    pub fn new(dialer: Dialer, permit: Permit, ledger: Option<Ledger>, alters_tables: bool) -> Self {
        let needs_journal = alters_tables && ledger.is_some() && dialer.login.dialect == Dialect::MySql;
        Self { dialer, permit, open: None, ledger, journal: needs_journal.then(Journal::default) }
    }

    pub fn login(&self) -> &Login {
        &self.dialer.login
    }

    pub fn keeps_checkpoints(&self) -> bool {
        self.ledger.is_some()
    }

    /// Begins the transaction, unless it is open.
    pub fn session(&mut self) -> Result<&mut Session, StageError> {
        let session = match (self.open.take(), &self.ledger) {
            (Some(session), _) => session,
            (None, None) => {
                let begin = format!("{}; {MARK}", self.dialer.login.dialect.begin_writing());
                self.dialer.take(&begin).map_err(Failure::of_login)?
            }
            (None, Some(ledger)) => {
                let mut session = self.dialer.take("SELECT 1").map_err(Failure::of_login)?;
                if !ledger.begin(&mut session).and_then(|()| ledger.is_current(&mut session)).map_err(ledger_failed)? {
                    return Err(Ledger::overtaken());
                }
                session.execute(MARK).map_err(failed)?;
                session
            }
        };
        Ok(self.open.insert(session))
    }

    /// Runs statements, which stay for good only once the savepoint has been moved.
    pub fn attempt(&mut self, sql: String, moves_mark: bool) -> Result<Outcome<()>, StageError> {
        let outcome = self.session()?.execute(&if moves_mark { format!("{sql}; {MOVE_MARK}") } else { sql.clone() });
        if let Some(journal) = self.journal.as_mut().filter(|_| outcome.is_ok()) {
            journal.statements.push(sql);
            journal.marked = if moves_mark { journal.statements.len() } else { journal.marked };
        }
        Ok(outcome.map(drop))
    }

    pub fn move_mark(&mut self) -> Result<(), StageError> {
        self.journal.iter_mut().for_each(|journal| journal.marked = journal.statements.len());
        self.session()?.execute(MOVE_MARK).map(drop).map_err(failed)
    }

    pub fn undo(&mut self) -> Result<(), StageError> {
        self.journal.iter_mut().for_each(|journal| journal.statements.truncate(journal.marked));
        self.session()?.execute("ROLLBACK TO SAVEPOINT attempt").map(drop).map_err(failed)
    }

    /// Changes tables. MySQL commits before it does that, so there what must not be committed yet is undone and redone.
    pub fn alter(&mut self, statements: &[String]) -> Result<Outcome<()>, StageError> {
        let statements = statements.join("; ");
        if self.dialer.login.dialect != Dialect::MySql {
            let outcome = self.attempt(statements, true)?;
            // Without a state, it is the connection that has failed.
            if outcome.as_ref().is_err_and(|failure| failure.state.is_some()) {
                self.undo()?;
            }
            return Ok(outcome);
        }
        self.permit.check()?;
        let redone = self.journal.as_ref().map(|journal| journal.statements.clone());
        let session = self.session()?;
        session.execute(if redone.is_some() { "ROLLBACK" } else { "COMMIT" }).map_err(failed)?;
        let outcome = session.execute(&statements).map(drop);
        for sql in ["START TRANSACTION"].into_iter().chain(redone.iter().flatten().map(String::as_str)).chain([MARK]) {
            session.execute(sql).map_err(failed)?;
        }
        Ok(outcome)
    }

    pub fn commit(&mut self) -> Result<(), StageError> {
        self.end("COMMIT")
    }

    pub fn roll_back(&mut self) -> Result<(), StageError> {
        self.end("ROLLBACK")
    }

    /// The transaction stays open, so that no rival commits before this run's first checkpoint.
    pub fn recall(&mut self) -> Result<Option<String>, StageError> {
        let Some(ledger) = &mut self.ledger else {
            return Ok(None);
        };
        let mut session = self.dialer.take("SELECT 1").map_err(Failure::of_login)?;
        ledger.open(&mut session).and_then(|()| ledger.begin(&mut session)).map_err(ledger_failed)?;
        let checkpoint = ledger.recall(&mut session).map_err(ledger_failed)?;
        session.execute(MARK).map_err(failed)?;
        self.open = Some(session);
        Ok(checkpoint)
    }

    pub fn keep(&mut self, checkpoint: &str) -> Result<(), StageError> {
        self.session()?;
        let (Some(mut session), Some(ledger)) = (self.open.take(), &mut self.ledger) else {
            return Ok(());
        };
        self.permit.check()?;
        if !ledger.commit(&mut session, checkpoint).map_err(ledger_failed)? {
            return Err(Ledger::overtaken());
        }
        self.journal.iter_mut().for_each(|journal| *journal = Journal::default());
        self.dialer.put_back(session);
        Ok(())
    }

    fn end(&mut self, statement: &str) -> Result<(), StageError> {
        let Some(mut session) = self.open.take() else {
            return Ok(());
        };
        self.permit.check()?;
        session.execute(statement).map_err(failed)?;
        self.dialer.put_back(session);
        Ok(())
    }
}

pub fn failed(failure: Failure) -> StageError {
    // A complaint about syntax quotes the statement, and so its values.
    let ending = if failure.message.contains("syntax") { Failure::ending_run_quietly } else { Failure::ending_run };
    ending(failure, "JDBC_14", "Writing to the database failed")
}

fn ledger_failed(failure: Failure) -> StageError {
    failure.ending_run("JDBC_14", "Keeping the checkpoint in the database failed")
}
