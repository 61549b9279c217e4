//! A session, and the statements that run in it.

use std::time::Duration;

use millrace_connect::{Waiter, reactor};
use millrace_stage::{Json, json};
use url::Url;
use uuid::Uuid;

use super::login::Tokens;
use super::transport::{Patience, Transport};
use super::{Error, Login, Rows, upload};

const STILL_RUNNING: [&str; 2] = ["333333", "333334"];
const TOKEN_EXPIRED: &str = "390112";
const SESSION_GONE: [&str; 5] = ["390104", "390111", "390113", "390114", "390115"];

/// Dropping it logs out, which also drops its temporary tables and rolls its transaction back.
pub struct Session {
    login: Login,
    transport: Transport,
    tokens: Tokens,
    waiter: Waiter,
    sequence: u64,
    /// What would cancel the statement whose answer never came.
    unanswered: Option<Json>,
}

impl Session {
    pub fn open(login: Login, waiter: Waiter) -> Result<Self, Error> {
        let transport = Transport::new(&login)?;
        let tokens = waiter.wait(login.perform(&transport))??;
        Ok(Self { login, transport, tokens, waiter, sequence: 0, unanswered: None })
    }

    /// Runs one statement, however long it takes.
    pub fn execute(&mut self, sql: &str) -> Result<Rows, Error> {
        let data = self.run(sql)?;
        Rows::new(data, self.transport.clone(), self.waiter.clone())
    }

    /// For a statement that needs nothing of the session so far. If that has expired, it logs in again.
    pub fn execute_afresh(&mut self, sql: &str) -> Result<Rows, Error> {
        match self.execute(sql) {
            Err(Error::SessionLost) => {
                self.tokens = self.waiter.wait(self.login.perform(&self.transport))??;
                self.execute(sql)
            }
            done => done,
        }
    }

    /// Runs all of the statements or, if one fails, none.
    pub fn execute_together(&mut self, statements: &[String]) -> Result<(), Error> {
        if let [only] = statements {
            return self.execute(only).map(drop);
        }
        self.execute("BEGIN")?;
        let done = statements.iter().try_for_each(|statement| self.execute(statement).map(drop));
        match done {
            Ok(()) => self.execute("COMMIT").map(drop),
            Err(refusal @ Error::Refused { .. }) => self.execute("ROLLBACK").and(Err(refusal)),
            Err(error) => Err(error),
        }
    }

    /// Puts gzipped content in an internal stage, such as `@%ORDERS`. The file's name must need no quoting.
    pub fn put(&mut self, stage: &str, file: &str, content: Vec<u8>) -> Result<(), Error> {
        let put =
            format!("PUT 'file:///{file}' {stage} AUTO_COMPRESS = FALSE SOURCE_COMPRESSION = GZIP OVERWRITE = TRUE");
        let order = self.run(&put)?;
        self.waiter.wait(upload::upload(&self.transport, &order, file, content))?
    }

    /// Cancels what is still running and logs out, and waits a few seconds at most for that.
    pub fn close(&mut self) {
        let farewell = self.farewell();
        tokio::task::block_in_place(|| reactor().block_on(farewell));
    }

    fn farewell(&mut self) -> impl Future<Output = ()> + use<> {
        let (transport, token) = (self.transport.clone(), std::mem::take(&mut self.tokens.session));
        let abort = self.unanswered.take().map(|body| ("/queries/v1/abort-request", body));
        let calls = abort.into_iter().chain((!token.is_empty()).then(|| ("/session?delete=true", json!({}))));
        async move {
            for (path, body) in calls {
                let _ = transport.json(transport.url(path), Some(&token), Some(&body), Patience::FAREWELL).await;
            }
        }
    }

    fn run(&mut self, sql: &str) -> Result<Json, Error> {
        let (id, waiter) = (Uuid::new_v4().to_string(), self.waiter.clone());
        self.sequence += 1;
        self.unanswered = Some(json!({"sqlText": sql, "requestId": id}));
        let mut answer = waiter.wait(self.query(sql, &id))??;
        self.unanswered = None;
        if answer["success"] == true { Ok(answer["data"].take()) } else { Err(Error::refusal(&answer)) }
    }

    async fn query(&mut self, sql: &str, id: &str) -> Result<Json, Error> {
        let now = jiff::Timestamp::now().as_millisecond();
        let body = json!({"sqlText": sql, "asyncExec": false, "sequenceId": self.sequence, "querySubmissionTime": now});
        let url = self.transport.url(&format!("/queries/v1/query-request?requestId={id}"));
        let mut answer = self.call(url, Some(&body)).await?;
        while STILL_RUNNING.contains(&code_of(&answer)) {
            let path = answer["data"]["getResultUrl"].as_str().ok_or_else(|| Error::garbled("a running query"))?;
            // Snowflake holds each of these for a while, so this only keeps a faulty proxy from being flooded.
            tokio::time::sleep(Duration::from_millis(50)).await;
            answer = self.call(self.transport.url(path), None).await?;
        }
        Ok(answer)
    }

    async fn call(&mut self, url: Url, body: Option<&Json>) -> Result<Json, Error> {
        let mut answer = self.transport.json(url.clone(), Some(&self.tokens.session), body, Patience::QUERY).await?;
        if code_of(&answer) == TOKEN_EXPIRED {
            self.renew().await?;
            answer = self.transport.json(url, Some(&self.tokens.session), body, Patience::QUERY).await?;
        }
        if SESSION_GONE.contains(&code_of(&answer)) { Err(Error::SessionLost) } else { Ok(answer) }
    }

    async fn renew(&mut self) -> Result<(), Error> {
        let body = json!({"oldSessionToken": self.tokens.session, "requestType": "RENEW"});
        let url = self.transport.url("/session/token-request");
        let answer = self.transport.json(url, Some(&self.tokens.master), Some(&body), Patience::QUERY).await?;
        self.tokens.session = answer["data"]["sessionToken"].as_str().ok_or(Error::SessionLost)?.to_owned();
        if let Some(master) = answer["data"]["masterToken"].as_str() {
            self.tokens.master = master.to_owned();
        }
        Ok(())
    }
}

impl Drop for Session {
    /// Nobody waits for this. Snowflake ends a forgotten session by itself.
    fn drop(&mut self) {
        reactor().spawn(self.farewell());
    }
}

fn code_of(answer: &Json) -> &str {
    answer["code"].as_str().unwrap_or_default()
}
