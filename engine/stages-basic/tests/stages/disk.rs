//! A scratch folder for the stages that use files.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use millrace_stage::{Context, Courier, Logic};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::harness::{build, lone_stage};

pub struct Disk(TempDir);

impl Disk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Engines share the disk, but not their private folders.
    pub fn build(&self, stage_type: &str, settings: &str, engine: &str) -> Logic {
        build(stage_type, &lone_stage(stage_type, settings).stages[0].settings, &self.context(engine)).unwrap()
    }

    /// That of a job which can fail over.
    pub fn context(&self, engine: &str) -> Context {
        let (base_dir, private_dir, courier) = (self.path(""), self.path(engine), Some(Courier::default()));
        Context { base_dir, private_dir, epoch: 3, can_fail_over: true, courier, ..Context::default() }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// The content of each file under a folder, by its path there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let files = WalkDir::new(self.path(folder)).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let name = |path: &PathBuf| path.strip_prefix(self.path(folder)).unwrap().display().to_string();
        files.map(|entry| entry.into_path()).map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        self.files(folder).into_keys().collect()
    }
}
