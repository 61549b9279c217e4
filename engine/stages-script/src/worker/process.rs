//! A worker in a process of its own. Its standard input is a socket, which carries the talk both ways, so that nothing
//! that a script or a library prints can get into it.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::thread;

use millrace_stage::SettingError;

use super::{Ends, REPORT_BYTES, Report, Runner, unstartable};
use crate::group::{self, Group};
use crate::journal::Console;
use crate::program::{MAIN, Program};

pub struct Process {
    group: Group,
    console: Console,
    socket: UnixStream,
}

impl Process {
    /// Runs the interpreter that the engine's environment names in `variable`, or else `default`. `prepare` puts the
    /// worker's files in the group's folder, and adds the arguments.
    pub fn start(
        (variable, default): (&str, &str),
        program: &Program,
        ends: Ends,
        prepare: impl FnOnce(&Group, &mut Command) -> io::Result<()>,
    ) -> Result<Self, SettingError> {
        let interpreter = std::env::var_os(variable).filter(|name| !name.is_empty()).unwrap_or(OsString::from(default));
        let (mut group, mut command) =
            (Group::new().map_err(unstartable)?, group::command(&interpreter, &program.context));
        prepare(&group, &mut command).map_err(unstartable)?;
        let (socket, theirs) = UnixStream::pair().map_err(unstartable)?;
        command.stdin(OwnedFd::from(theirs));
        let console = group.start(command, &program.journal).map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                let remedy = format!("Install it, or name another in the engine's {variable}");
                let message = format!("The engine's machine has no {}. {remedy}.", interpreter.display());
                SettingError::new(MAIN, message).with_code("SCRIPTING_00")
            }
            _ => unstartable(format!("{}: {error}.", interpreter.display())),
        })?;
        carry(&socket, ends).map_err(unstartable)?;
        Ok(Self { group, console, socket })
    }
}

/// On threads that end when the socket or the channels close.
fn carry(socket: &UnixStream, Ends { orders, inbox }: Ends) -> io::Result<()> {
    let (mut writer, mut reader) = (socket.try_clone()?, BufReader::with_capacity(1 << 16, socket.try_clone()?));
    thread::Builder::new().name("script-orders".to_owned()).spawn(move || {
        let _ = orders.into_iter().try_for_each(|order| writer.write_all((order + "\n").as_bytes()));
    })?;
    thread::Builder::new().name("script-reports".to_owned()).spawn(move || {
        loop {
            let mut line = Vec::new();
            let is_read = reader.by_ref().take(REPORT_BYTES as u64).read_until(b'\n', &mut line).is_ok();
            let is_whole = is_read && (line.ends_with(b"\n") || line.len() == REPORT_BYTES);
            if !is_whole || !inbox.deliver(&line) {
                inbox.pass(Report::Broken(String::new()));
                break;
            }
        }
    })?;
    Ok(())
}

impl Runner for Process {
    fn post_mortem(&mut self) -> (String, String) {
        let status = self.group.kill().map(|status| format!(" ({status})")).unwrap_or_default();
        (format!("Its process ended{status}."), self.console.tail())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.group.kill();
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
