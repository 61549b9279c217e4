//! A stage's session between its calls.

use millrace_connect::Waiter;

use super::{Access, Outcome, Session};
use crate::Login;

pub struct Dialer {
    pub login: Login,
    access: Access,
    waiter: Waiter,
    idle: Option<Session>,
}

impl Dialer {
    pub fn new(login: Login, access: Access, waiter: Waiter) -> Self {
        Self { login, access, waiter, idle: None }
    }

    /// A session that has run `first`. One that has lain idle may have been closed by the server, which is no failure.
    pub fn take(&mut self, first: &str) -> Outcome<Session> {
        if let Some(mut session) = self.idle.take() {
            match session.execute(first) {
                Ok(_) => return Ok(session),
                Err(failure) if failure.is_abandoned => return Err(failure),
                Err(_) => {}
            }
        }
        let mut session = Session::open(&self.login, self.access, self.waiter.clone())?;
        session.execute(first).map(|_| session)
    }

    /// It must have no transaction open.
    pub fn put_back(&mut self, session: Session) {
        self.idle = Some(session);
    }
}
