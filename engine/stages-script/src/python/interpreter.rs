//! Starts the Python worker.

use millrace_stage::SettingError;

use crate::program::Program;
use crate::worker::{Ends, Process};

macro_rules! package {
    ($($name:literal),* $(,)?) => {
        [$((concat!("millrace_worker/", $name), include_str!(concat!("worker/", $name)))),*]
    };
}

const PACKAGE: [(&str, &str); 10] = package![
    "__init__.py",
    "link.py",
    "scripts.py",
    "sdc.py",
    "wire.py",
    "python2/__init__.py",
    "python2/modules.py",
    "python2/runtime.py",
    "python2/spelling.py",
    "python2/tree.py",
];

const MAIN: &str = "\
import sys
if sys.version_info < (3, 8):
    sys.exit('Scripts need Python 3.8 or later, and this is ' + sys.version.split()[0] + '.')
import millrace_worker
millrace_worker.main()
";

pub fn start(program: &Program, ends: Ends) -> Result<Process, SettingError> {
    Process::start(("MILLRACE_PYTHON", "python3"), program, ends, |group, command| {
        PACKAGE.iter().try_for_each(|(name, text)| group.put(name, text).map(drop))?;
        // Unbuffered, and leaving no compiled files among the uploads.
        command.args(["-u", "-B"]).arg(group.put("main.py", MAIN)?).env("PYTHONUTF8", "1");
        command.arg(program.provisions.memory_limit_mb.to_string());
        command.args(program.upload_folder()).args(program.uploads(&["zip", "whl", "egg"]));
        Ok(())
    })
}
