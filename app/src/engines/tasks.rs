//! What can be done to an engine, and the dialog that says what each will do.

use futures_util::{FutureExt, TryFutureExt};
use leptos::prelude::*;
use millrace_protocol::{Engine, EngineSettings, Named, Subject};

use crate::api::{self, Call, Live};
use crate::kit::{Toasts, format};
use crate::page::ConfirmDialog;

#[derive(Clone, Copy)]
pub enum Task {
    Drain,
    Undrain,
    Balance,
    Remove,
}

impl Task {
    /// Its name, and what it will do.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Drain => (
                "Drain",
                "The engine takes no more jobs. Those that fail over move to other engines and carry on from their \
                 offsets. The rest keep running here until you stop them.",
            ),
            Self::Undrain => {
                ("Undrain", "The engine takes jobs again. Those that have moved away stay where they are.")
            }
            Self::Balance => (
                "Balance",
                "Jobs that fail over move from this engine to others that match and have less to do. Each stops, and \
                 carries on there from its offset.",
            ),
            Self::Remove => (
                "Remove",
                "The hub forgets this engine, with its charts and its log, and revokes its token. Of any jobs that it \
                 held when it went offline, those that fail over move and the rest fail. The files on its machine stay.",
            ),
        }
    }
}

/// A page's way to begin a task. The page shows [`Tasks::dialog`].
#[derive(Clone, Copy)]
pub struct Tasks {
    /// With the engine as it was then, since its row may leave the list meanwhile.
    open: RwSignal<Option<(Task, Engine)>>,
    live: Live,
    toasts: Toasts,
}

impl Tasks {
    pub fn new() -> Self {
        Self { open: RwSignal::new(None), live: Live::expect(), toasts: Toasts::expect() }
    }

    pub fn ask(self, task: Task, engine: Memo<Engine>) {
        self.open.set(Some((task, engine.get_untracked())));
    }

    pub fn is_open(self) -> bool {
        self.open.read().is_some()
    }

    pub fn dialog(self) -> AnyView {
        (move || self.open.get().map(|(task, engine)| untrack(|| self.dialog_for(task, engine)))).into_any()
    }

    fn dialog_for(self, task: Task, engine: Engine) -> AnyView {
        let on_close = Callback::new(move |()| self.open.set(None));
        let (action, consequence) = task.wording();
        let title = format!("{action} “{}”?", engine.profile.name);
        let request = move || {
            let (id, name) = (engine.id.clone(), engine.profile.name.clone());
            // Not left to the dialog, which goes with its page once the engine is removed.
            let report = move |sequel| {
                self.toasts.success(format!("“{name}” {sequel}"));
                self.live.refresh(Subject::Engine);
            };
            perform(task, id).map_ok(report).boxed_local()
        };
        let harmless = !matches!(task, Task::Remove);
        view! { <ConfirmDialog title consequence action harmless request on_done=|| () on_close /> }.into_any()
    }
}

/// Gives what follows the engine's name in the news of it.
fn perform(task: Task, id: String) -> Call<String> {
    let work = async move {
        Ok(match task {
            Task::Remove => api::engines::delete(&id).await.map(|()| "is removed.".to_owned())?,
            Task::Balance => balanced(&api::engines::balance(&id).await?),
            Task::Drain | Task::Undrain => {
                let draining = matches!(task, Task::Drain);
                let settings = EngineSettings { draining, ..api::engines::get(&id).await?.settings };
                api::engines::configure(&id, &settings).await?;
                if draining { "is being drained." } else { "takes jobs again." }.to_owned()
            }
        })
    };
    work.boxed_local()
}

fn balanced(leaving: &[Named]) -> String {
    match leaving {
        [] => "keeps its jobs: none can move to an engine with less to do.".to_owned(),
        [job] => format!("hands over “{}”.", job.name),
        _ => format!("hands over {}.", format::plural(leaving.len(), "job")),
    }
}
