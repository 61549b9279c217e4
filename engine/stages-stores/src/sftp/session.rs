//! Logging in to a server, and waiting for it in a way that a stop can end.

use std::fs::File;
use std::io::Read;
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use millrace_connect::{Abandoned, Waiter};
use millrace_stage::{Context, SettingError};
use ssh2::{KeyboardInteractivePrompt, MethodType, Prompt};

use super::files::{Failure, Session};
use super::host_key::{self, Trust};

const MAX_FILE_BYTES: u64 = 16 << 20;
const CANNOT_CONNECT: &str = "REMOTE_11";

pub struct Login {
    pub url: String,
    pub host: String,
    pub port: u16,
    pub path: String,
    pub user: String,
    pub proof: Proof,
    /// `None` accepts any server.
    pub trust: Option<Trust>,
    pub timeout: Duration,
}

pub enum Proof {
    Password(String),
    Key { key: String, passphrase: String },
    KeyFile { name: String, passphrase: String },
}

/// Logs in when it is first called, and again if the connection has gone.
pub struct Server {
    login: Arc<Login>,
    pub context: Context,
    idle: Mutex<Option<(Line, Session)>>,
}

/// Dropping it ends whatever libssh2 is waiting for, which nothing else can. So it goes before its session does.
struct Line(TcpStream);

impl Drop for Line {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Server {
    pub fn new(login: Login, context: &Context) -> Self {
        Self { login: Arc::new(login), context: context.clone(), idle: Mutex::default() }
    }

    /// `work` may be done twice.
    pub fn call<T: Send + 'static>(
        &self,
        waiter: &Waiter,
        work: impl Fn(&mut Session) -> Result<T, Failure> + Send + Sync + 'static,
    ) -> Result<Result<T, Failure>, Abandoned> {
        let (work, idle) = (Arc::new(work), || self.idle.lock().unwrap_or_else(PoisonError::into_inner));
        let attempt = async |(line, mut session): (Line, Session)| {
            let work = work.clone();
            let (outcome, session) = blocking(move || (work(&mut session), session)).await;
            let connection = (line, session);
            if !matches!(outcome, Err(Failure::Lost(_))) {
                *idle() = Some(connection);
            }
            outcome
        };
        waiter.wait(async {
            let connection = idle().take();
            // Servers close connections that have been idle.
            if let Some(connection) = connection {
                match attempt(connection).await {
                    Err(Failure::Lost(_)) => {}
                    outcome => return outcome,
                }
            }
            attempt(self.connect().await.map_err(Failure::Login)?).await
        })
    }

    async fn connect(&self) -> Result<(Line, Session), SettingError> {
        let mut unknown = None;
        for kind in host_key::KINDS {
            let (line, socket) = self.dial().await.map_err(unreachable)?;
            let (login, context) = (self.login.clone(), self.context.clone());
            match blocking(move || login.over(socket, kind, &context)).await? {
                Ok(session) => return Ok((line, session)),
                Err(refusal) => _ = unknown.get_or_insert(refusal),
            }
        }
        Err(unknown.expect("there are kinds of key"))
    }

    async fn dial(&self) -> std::io::Result<(Line, TcpStream)> {
        let connecting = tokio::net::TcpStream::connect((self.login.host.as_str(), self.login.port));
        let socket = tokio::time::timeout(self.login.timeout, connecting).await??.into_std()?;
        socket.set_nodelay(true)?;
        Ok((Line(socket.try_clone()?), socket))
    }
}

impl Login {
    /// The inner error is for a server that showed an unknown key, and was told nothing.
    fn over(
        &self,
        socket: TcpStream,
        kind: &str,
        context: &Context,
    ) -> Result<Result<Session, SettingError>, SettingError> {
        let lost = |error: ssh2::Error| unreachable(error.message());
        let mut ssh = ssh2::Session::new().map_err(lost)?;
        ssh.set_timeout(self.timeout.as_millis() as u32);
        ssh.method_pref(MethodType::HostKey, &format!("{kind},{}", host_key::KINDS.join(","))).map_err(lost)?;
        ssh.set_tcp_stream(socket);
        ssh.handshake().map_err(lost)?;
        if let Some(trust) = &self.trust
            && !trust.accepts(&ssh, &self.host, self.port, context)?
        {
            return Ok(Err(trust.refusal(&host_key::fingerprint(&ssh))));
        }
        self.prove(&ssh, context)?;
        Ok(Ok(Session::new(ssh.sftp().map_err(lost)?, ssh.banner().unwrap_or_default())))
    }

    fn prove(&self, ssh: &ssh2::Session, context: &Context) -> Result<(), SettingError> {
        let with_key =
            |key: &str, passphrase: &str| ssh.userauth_pubkey_memory(&self.user, None, key, Some(passphrase));
        let (field, outcome) = match &self.proof {
            Proof::Password(password) => match ssh.auth_methods(&self.user).map_err(|it| unreachable(it.message()))? {
                methods if methods.contains("keyboard-interactive") && !methods.contains("password") => {
                    ("password", ssh.userauth_keyboard_interactive(&self.user, &mut Typist(password)))
                }
                _ => ("password", ssh.userauth_password(&self.user, password)),
            },
            Proof::Key { key, passphrase } => ("private_key", with_key(key, passphrase)),
            Proof::KeyFile { name, passphrase } => {
                let key = read_small_file("key_file", name, context).map_err(|error| error.with_code("REMOTE_05"))?;
                ("key_file", with_key(&key, passphrase))
            }
        };
        outcome.map_err(|error| {
            let others = if field == "password" { "the user" } else { "the user and the passphrase" };
            let message = format!("The login failed: {}. Check this, and {others}.", error.message());
            SettingError::new(field, message).with_code("REMOTE_00")
        })
    }
}

/// Answers a server that asks for the password as it would at a terminal.
struct Typist<'a>(&'a str);

impl KeyboardInteractivePrompt for Typist<'_> {
    fn prompt(&mut self, _: &str, _: &str, prompts: &[Prompt<'_>]) -> Vec<String> {
        vec![self.0.to_owned(); prompts.len()]
    }
}

/// The file that the setting `field` names.
pub fn read_small_file(field: &str, name: &str, context: &Context) -> Result<String, SettingError> {
    let mut text = String::new();
    let read =
        File::open(context.locate(field, name)?).and_then(|it| it.take(MAX_FILE_BYTES).read_to_string(&mut text));
    read.map(|_| text).map_err(|error| SettingError::new(field, format!("{name} cannot be read: {error}.")))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let ended = millrace_connect::reactor().spawn_blocking(work).await;
    ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

fn unreachable(cause: impl std::fmt::Display) -> SettingError {
    SettingError::new("url", format!("The SFTP server cannot be reached: {cause}.")).with_code(CANNOT_CONNECT)
}
