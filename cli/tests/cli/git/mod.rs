//! `pull` and `apply`, with real hubs and real git.

mod faults;
mod folders;
mod plans;
mod promotion;
mod review;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use crate::{Answer, Desk};

const SECRET: &str = "t0p/s3cret+x";

impl Desk {
    /// With nothing of this machine's own settings.
    fn try_git(&self, folder: &str, args: &[&str]) -> (bool, String) {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.test", "-c", "init.defaultBranch=main"]);
        let output = git.args(args).current_dir(self.path(folder)).output().expect("these tests need git");
        (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }

    #[track_caller]
    fn git(&self, folder: &str, args: &[&str]) -> String {
        let (succeeded, said) = self.try_git(folder, args);
        assert!(succeeded, "git {args:?}: {said}");
        said
    }

    fn commit(&self, folder: &str) {
        self.git(folder, &["add", "--all"]);
        self.git(folder, &["commit", "--message", "A change"]);
    }

    #[track_caller]
    fn succeed(&self, args: &[&str]) -> String {
        let Answer { code, out, err } = self.run(args);
        assert_eq!(code, 0, "{args:?}: {out}{err}");
        out
    }

    /// What it says on standard error.
    #[track_caller]
    fn fail(&self, args: &[&str]) -> String {
        let Answer { code, out, err } = self.run(args);
        assert_eq!(code, 1, "{args:?}: {out}{err}");
        err
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    #[track_caller]
    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.text(file);
        assert!(text.contains(old), "{old} is not in\n{text}");
        self.write(file, &text.replacen(old, new, 1));
    }

    /// The content of each file but git's and a pull's own, by its path in the folder.
    fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        let walk = walkdir::WalkDir::new(self.path(folder))
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".millrace");
        let files = walk.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
        let name = |path: &std::path::Path| path.strip_prefix(self.path(folder)).unwrap().display().to_string();
        files.map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect()
    }
}

/// A valid pipeline, as YAML.
fn plain(name: &str) -> String {
    let stages = "[{id: make, type: dev_data_generator}, {id: bin, type: trash, inputs: [make]}]";
    format!("format: 1\nname: {}\nstages: {stages}\n", serde_json::json!(name))
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in\n{text}");
    }
}
