//! A script's processes get none of the engine's secrets, and end with the run and with the engine.

use std::path::Path;
use std::process::{Command, Stdio};

use millrace_model::Pipeline;
use millrace_stage::{Json, json};
use millrace_trials::{pipeline, stage, until};

use crate::{assert_has, evaluating, fed, issue_of};

/// Leaves a process in the background, notes the ids and the environment, and waits.
const LINGERING: &str = r#"sleep 300 & { echo "$$ $!"; env; } > "$1.new"; mv "$1.new" "$1"; wait"#;

fn lingering(language: &str, notes: &Path) -> Pipeline {
    let parameters = json!([{"name": "SCRIPT", "value": LINGERING}, {"name": "NOTES", "value": notes}]);
    let script = match language {
        "shell" => r#"exec sh -c "$SCRIPT" sh "$NOTES""#,
        "python" => {
            "import subprocess; subprocess.run(['sh', '-c', sdc.userParams['SCRIPT'], 'sh', sdc.userParams['NOTES']])"
        }
        _ => "['sh', '-c', sdc.userParams.SCRIPT, 'sh', sdc.userParams.NOTES].execute().waitFor()",
    };
    let settings = json!({"script": script, "parameters": parameters});
    if language == "shell" {
        pipeline([stage("feed", Json::Null), stage("shell", settings)])
    } else {
        evaluating(language, settings)
    }
}

/// The ids of the processes that are noted, and of the first one's parent unless that is the engine.
fn running_processes(language: &str, notes: &Path) -> Vec<String> {
    let noted = until("the script's notes", || std::fs::read_to_string(notes).ok());
    let mut ids: Vec<_> = noted.lines().next().unwrap().split(' ').map(str::to_owned).collect();
    ids.extend(status(&ids[0]).filter(|_| language != "shell").map(|(_, parent)| parent));
    assert!(ids.iter().all(|id| is_alive(id)));
    ids
}

/// Its state and its parent.
fn status(id: &str) -> Option<(String, String)> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut parts = stat.rsplit_once(") ")?.1.split(' ').map(str::to_owned);
    parts.next().zip(parts.next())
}

pub fn is_alive(id: &str) -> bool {
    status(id).is_some_and(|(state, _)| state != "Z")
}

pub fn until_gone(ids: &[String]) {
    until("the processes to end", || ids.iter().all(|id| !is_alive(id)).then_some(()));
}

/// This test program as an engine, which runs only the named test, and is told so by `AS_ENGINE`.
fn engine(test: &str, task: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("processes::{test}")]).env("AS_ENGINE", task).stdout(Stdio::null());
    command
}

#[test]
fn they_end_with_a_force_stop() {
    for language in ["python", "shell"] {
        let bench = fed([json!({})]);
        let notes = bench.path().join("notes");
        let running = bench.start(&lingering(language, &notes));
        let ids = running_processes(language, &notes);
        running.halt();
        until_gone(&ids);
    }
}

#[test]
fn they_lack_the_engines_token_and_end_when_it_is_killed() {
    if let Ok(language) = std::env::var("AS_ENGINE") {
        fed([json!({})]).run(&lingering(&language, &std::env::temp_dir().join("notes")));
        return;
    }
    for language in ["python", "groovy", "shell"] {
        crate::take_turns(language);
        let folder = tempfile::tempdir().unwrap();
        let mut engine = engine("they_lack_the_engines_token_and_end_when_it_is_killed", language);
        let mut engine =
            engine.env("TMPDIR", folder.path()).env("MILLRACE_TOKEN", "t0ken").env("DB_KEY", "t0ken").spawn().unwrap();
        let ids = running_processes(language, &folder.path().join("notes"));
        engine.kill().unwrap();
        engine.wait().unwrap();
        until_gone(&ids);

        let environment = std::fs::read_to_string(folder.path().join("notes")).unwrap();
        assert!(environment.contains("\nPATH=") && !environment.contains("t0ken"), "{language}");
        let mut left = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
        assert!(!left.any(|name| name.to_string_lossy().starts_with("millrace-script-")), "{language}");
    }
}

#[test]
fn an_interpreter_that_is_missing_or_broken_is_reported() {
    if std::env::var("AS_ENGINE").is_ok() {
        let missing = issue_of(&fed([]), &evaluating("python", json!({})));
        assert_eq!(missing.code, "SCRIPTING_00");
        assert_has(
            &missing.message,
            "has no absent-python. Install it, or name another in the engine's MILLRACE_PYTHON",
        );
        let broken = issue_of(&fed([]), &evaluating("groovy", json!({})));
        assert_eq!(broken.code, "SCRIPTING_01");
        return assert_has(&broken.message, "exit status: 1");
    }
    let mut engine = engine("an_interpreter_that_is_missing_or_broken_is_reported", "validate");
    let ran =
        engine.env("MILLRACE_PYTHON", "absent-python").env("MILLRACE_GROOVY", "false").stdout(Stdio::piped()).output();
    assert_has(&String::from_utf8_lossy(&ran.unwrap().stdout), "1 passed");
}
