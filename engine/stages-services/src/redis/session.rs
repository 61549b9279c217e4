//! A connection to Redis, opened when it is needed.

use std::fmt::Display;
use std::time::{Duration, Instant};

use millrace_connect::{Waiter, spawn};
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Cmd, ErrorKind, FromRedisValue, Pipeline, RedisConnectionInfo, RedisError, Value, cmd,
};
use tokio_util::task::AbortOnDropHandle;

use crate::socket::{Endpoint, TRUSTED_IDLE, within};
use crate::trouble::Trouble;

#[derive(Clone)]
pub struct Login {
    pub endpoint: Endpoint,
    pub info: RedisConnectionInfo,
    pub timeout: Duration,
    pub code: &'static str,
}

pub struct Session {
    login: Login,
    waiter: Waiter,
    open: Option<Open>,
}

struct Open {
    connection: MultiplexedConnection,
    used_at: Instant,
    _driver: AbortOnDropHandle<()>,
}

/// A command's answer, or the server's words for a key that holds another type.
pub type Answer = Result<Value, String>;

impl Session {
    pub fn new(login: Login, waiter: Waiter) -> Self {
        Self { login, waiter, open: None }
    }

    /// Another to the same server.
    pub fn with_waiter(&self, waiter: Waiter) -> Self {
        Self::new(self.login.clone(), waiter)
    }

    pub fn open(&mut self) -> Result<(), Trouble> {
        self.send(&Pipeline::new()).map(drop)
    }

    pub fn ask<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T, Trouble> {
        let answer = self.send(Pipeline::new().add_command(command.clone()))?.pop().and_then(Result::ok);
        let value = answer.and_then(|value| T::from_redis_value(value).ok());
        value.ok_or_else(|| self.login.failed("its answer makes no sense"))
    }

    /// One answer for each command. Any refusal that is not about one key's type is trouble with the server.
    pub fn send(&mut self, commands: &Pipeline) -> Result<Vec<Answer>, Trouble> {
        let (login, kept) = (&self.login, self.open.take());
        let (open, values) = self.waiter.wait(async {
            let mut open = login.resume(kept).await?;
            let values = match commands.len() {
                0 => Vec::new(),
                count => login.attempt(open.connection.send_packed_commands(commands, 0, count)).await?,
            };
            Ok::<_, Trouble>((Open { used_at: Instant::now(), ..open }, values))
        })??;
        self.open = Some(open);
        let judge = |value| match value {
            Value::ServerError(error) if error.code() == "WRONGTYPE" => {
                Ok(Err(format!("WRONGTYPE {}", error.details().unwrap_or_default())))
            }
            Value::ServerError(error) => Err(login.trouble(&error.into())),
            value => Ok(Ok(value)),
        };
        values.into_iter().map(judge).collect()
    }
}

impl Login {
    async fn resume(&self, kept: Option<Open>) -> Result<Open, Trouble> {
        if let Some(mut open) = kept
            && (open.used_at.elapsed() < TRUSTED_IDLE || self.ping(&mut open).await.is_ok())
        {
            return Ok(open);
        }
        let stream = within(self.timeout, self.endpoint.connect()).await.map_err(|error| self.failed(error))??;
        let stream = stream.map_err(|error| self.failed(error))?;
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (connection, driver) =
            self.attempt(MultiplexedConnection::new_with_config(&self.info, stream, config)).await?;
        let mut open = Open { connection, used_at: Instant::now(), _driver: spawn(driver) };
        self.ping(&mut open).await.map(|()| open)
    }

    async fn ping(&self, open: &mut Open) -> Result<(), Trouble> {
        match self.attempt(open.connection.send_packed_command(&cmd("PING"))).await? {
            // A user who may not ping has logged in all the same.
            Value::ServerError(error) if error.code() != "NOPERM" => Err(self.trouble(&error.into())),
            _ => Ok(()),
        }
    }

    async fn attempt<T>(&self, work: impl Future<Output = Result<T, RedisError>>) -> Result<T, Trouble> {
        within(self.timeout, work).await.map_err(|error| self.failed(error))?.map_err(|error| self.trouble(&error))
    }

    fn trouble(&self, error: &RedisError) -> Trouble {
        let at = &self.endpoint;
        let (field, message) = match error.code() {
            _ if error.kind() == ErrorKind::AuthenticationFailed => {
                ("password", format!("Redis at {at} refused the login. Check the user and the password."))
            }
            Some("NOAUTH" | "WRONGPASS") => ("password", format!("Redis at {at} asks for a password.")),
            Some("NOPERM") => ("user", format!("Redis at {at} does not allow this user a command or a key.")),
            Some("MOVED" | "ASK") => ("url", format!("Redis at {at} is part of a cluster, which is not supported.")),
            Some(code) => ("url", format!("Redis at {at} answered {code}.")),
            None => return self.failed(error),
        };
        Trouble::new(field, self.code, message).with_detail(error)
    }

    fn failed(&self, cause: impl Display) -> Trouble {
        Trouble::new("url", self.code, format!("Cannot talk to Redis at {}: {cause}.", self.endpoint))
    }
}
