//! Runs the binary, and measures it.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::usage::memory;

pub struct Measured {
    pub time: Duration,
    pub peak_bytes: u64,
}

/// Killed when it is dropped.
pub struct Server(pub Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn millrace(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_millrace"));
    command.current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

/// Runs a command to its end, and gives its standard output too.
pub fn measure(command: &mut Command) -> Result<(Measured, Vec<u8>)> {
    let (started, child) = (Instant::now(), command.spawn()?);
    let (pid, (running, has_ended)) = (child.id(), mpsc::channel::<()>());
    let watcher = std::thread::spawn(move || {
        let mut peak = 0;
        while has_ended.recv_timeout(Duration::from_millis(20)) == Err(mpsc::RecvTimeoutError::Timeout) {
            peak = memory(pid, "VmHWM:").unwrap_or(peak);
        }
        peak
    });
    let (output, time) = (child.wait_with_output()?, started.elapsed());
    drop(running);
    ensure!(output.status.success(), "{command:?} failed");
    Ok((Measured { time, peak_bytes: watcher.join().unwrap_or(0) }, output.stdout))
}
