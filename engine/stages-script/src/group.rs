//! A process that cannot outlive its stage or the engine, together with all that it starts.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use millrace_stage::Context;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::journal::{Console, Journal};

pub const SHELL: &str = "/bin/sh";

/// Leads the group, and waits on a pipe from the engine. However the engine ends, that closes. A line releases the
/// group.
const GUARD: &str = r#"trap '' HUP INT TERM; read -r released || { rm -rf -- "$1"; kill -s KILL 0; }"#;

/// All that is passed on of the engine's environment, which also holds its token and its credentials.
const INHERITED: [&str; 13] = [
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "LC_ALL",
    "TMPDIR",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "JAVA_HOME",
    "GROOVY_HOME",
    "CONDA_PREFIX",
    "PYENV_ROOT",
    "PYENV_VERSION",
];

/// Dropping it kills the whole group.
pub struct Group {
    /// Until it is reaped, no other group can have its id.
    guard: Child,
    member: Option<Child>,
    is_released: bool,
    folder: TempDir,
}

impl Group {
    pub fn new() -> io::Result<Self> {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("millrace-script-").permissions(private).tempdir()?;
        let mut guard = clean(SHELL);
        guard.args(["-c", GUARD, "millrace-guard"]).arg(folder.path()).process_group(0);
        let guard = guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { guard, member: None, is_released: false, folder })
    }

    /// Writes a file that lasts as long as the group.
    pub fn put(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let path = self.folder.path().join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(&path, text).map(|()| path)
    }

    /// Starts the group's one process.
    pub fn start(&mut self, mut command: Command, journal: &Journal) -> io::Result<Console> {
        let (console, output) = journal.console()?;
        command.process_group(self.id().as_raw_nonzero().get()).stdout(output.try_clone()?).stderr(output);
        self.member = Some(command.spawn()?);
        Ok(console)
    }

    /// How the process ended, if it has.
    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.member.as_mut().map_or(Ok(None), Child::try_wait)
    }

    /// Kills all of it, and tells how the process ended.
    pub fn kill(&mut self) -> Option<ExitStatus> {
        // While the guard is still there to finish this, should the engine exit meanwhile.
        let _ = std::fs::remove_dir_all(self.folder.path());
        let _ = kill_process_group(self.id(), Signal::KILL);
        let member = self.member.as_mut()?;
        // It may have left the group.
        let _ = member.kill();
        member.wait().ok()
    }

    /// Lets what the process has left in the background carry on.
    pub fn release(mut self) {
        self.is_released = self.guard.stdin.as_mut().is_some_and(|pipe| pipe.write_all(b"\n").is_ok());
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.guard)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.is_released {
            self.kill();
        }
        let _ = self.guard.kill();
        let _ = self.guard.wait();
    }
}

/// A command with a clean environment, in the pipeline's folder and time zone.
pub fn command(program: impl AsRef<OsStr>, context: &Context) -> Command {
    let mut command = clean(program);
    command.env("TZ", zone_name(context, Sign::Posix)).stdin(Stdio::null());
    if context.base_dir.is_dir() {
        command.current_dir(&context.base_dir);
    }
    command
}

fn clean(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}

/// Java's `GMT+02:00` is POSIX's `GMT-02:00`.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Java,
    Posix,
}

pub fn zone_name(context: &Context, sign: Sign) -> String {
    let zone = &context.environment.time_zone;
    zone.iana_name().map(str::to_owned).unwrap_or_else(|| {
        let minutes = zone.to_offset(jiff::Timestamp::now()).seconds() / 60;
        let sign = if (minutes < 0) == (sign == Sign::Java) { '-' } else { '+' };
        format!("GMT{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60)
    })
}
