//! What a stage knows of the run that it is part of.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use millrace_record::expression::Environment;
use millrace_record::{Header, Record, Source, Value};
use tokio_util::sync::CancellationToken;

use crate::{Bell, Bounds, Courier, Credentials, Log, Permit, SettingError, Shared};

#[derive(Clone, Default)]
pub struct Context {
    /// Parameters, the time zone and the other facts that expressions can see.
    pub environment: Environment,
    pub stage_id: String,
    /// Rises each time a job is given to an engine. It belongs in the name of each file written.
    pub epoch: i64,
    /// Where relative paths start.
    pub base_dir: PathBuf,
    /// A stage checks each path that comes from a setting, an offset or a record against these.
    pub bounds: Bounds,
    pub credentials: Credentials,
    /// The stage's own folder on this engine, which outlives the run but does not follow a job to another engine.
    /// The stage creates it when it needs it, and not before `restore`, which preview and validation never call on a
    /// destination.
    pub private_dir: PathBuf,
    /// Cancelled when the run is asked to stop. A call that waits or loops for long must return soon after.
    pub stop: CancellationToken,
    /// A destination checks it just before each write, since a halted run's thread may wake at any time.
    pub permit: Permit,
    /// Whether another engine may carry on from any checkpoint, and not only from the last of a run.
    pub can_fail_over: bool,
    /// Only in a job.
    pub courier: Option<Courier>,
    /// Whether the stage's event output is on. If not, its events are dropped, so it need not make them.
    pub wants_events: bool,
    pub log: Log,
    /// Nothing is committed, and the source is left as it was found: an origin joins no group, and consumes nothing.
    pub is_preview: bool,
    /// Where the files are that were uploaded for the stage's library. The folder need not exist.
    pub external_dir: Option<PathBuf>,
    /// What a [`Keeper`](crate::Keeper) files the run's checkpoints under. A preview and a replay have no name, and a
    /// destination then keeps none.
    pub checkpoint_name: Option<String>,
    pub bell: Bell,
    pub shared: Shared,
}

impl Context {
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.base_dir.join(path)
    }

    /// The file that the setting `field` names: an external library of that name, or else a path within bounds.
    pub fn locate(&self, field: &str, name: &str) -> Result<PathBuf, SettingError> {
        let is_plain_name = Path::new(name).file_name().is_some_and(|file| file == name);
        let uploaded = self.external_dir.as_ref().filter(|_| is_plain_name).map(|folder| folder.join(name));
        uploaded.filter(|path| path.is_file()).map(Ok).unwrap_or_else(|| {
            let path = self.resolve(name);
            self.bounds.check_setting(field, &path).map(|()| path)
        })
    }

    /// The courier, if another engine may carry on from the checkpoint that is being prepared.
    pub fn courier_for(&self, closing: bool) -> Option<&Courier> {
        self.courier.as_ref().filter(|_| closing || self.can_fail_over)
    }

    /// An event record, marked by the header attributes that Data Collector uses.
    pub fn event(&self, event_type: &str, version: u32, fields: impl Into<Value>) -> Record {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let attributes = [
            ("sdc.event.type", event_type.into()),
            ("sdc.event.version", version.to_string().into()),
            ("sdc.event.creation_timestamp", jiff::Timestamp::now().as_millisecond().to_string().into()),
        ];
        let source = Source {
            name: format!("event:{event_type}"),
            creator: self.stage_id.clone(),
            attributes: attributes.into_iter().collect(),
            ..Source::default()
        };
        Record::with_header(fields.into(), Header::new(Arc::new(source), SERIAL.fetch_add(1, Ordering::Relaxed)))
    }
}
