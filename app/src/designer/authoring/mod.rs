//! The authoring engine: the one that supplies stage definitions, validates and previews.

mod chooser;
mod notice;

use std::sync::Arc;

pub use chooser::EngineChooser;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use millrace_model::{Catalog, EngineType};
use millrace_protocol::{Engine, SYSTEM_ENGINE};
pub use notice::EngineNotice;

use crate::api::{self, Error, Remote};
use crate::engines::{SYSTEM_ENGINE_NAME, Unfit, test_engine, use_engines};
use crate::organization::use_settings;

#[derive(Clone, PartialEq)]
pub enum Contact {
    Connecting,
    Ready,
    /// The hub's own definitions stand in for an engine.
    System,
    /// None is registered or shared with the user, and the system engine is turned off.
    NoEngine,
    Unfit(Unfit),
    Lost(Error),
}

/// Whom the designer should ask.
#[derive(Clone, PartialEq)]
enum Choice {
    Unknown(Option<Error>),
    Engine(Engine),
    System,
    None,
}

#[derive(Clone, Copy)]
pub struct Authoring {
    /// The engine's own or, while there is no engine to ask, the hub's.
    pub catalog: Memo<Arc<Catalog>>,
    pub contact: RwSignal<Contact>,
    pipeline_id: StoredValue<String>,
    engine_type: EngineType,
    engines: Remote<Vec<Engine>>,
    choice: Memo<Choice>,
    chosen: RwSignal<Option<String>>,
    retry: Trigger,
}

impl Authoring {
    pub fn new(
        pipeline_id: String,
        remembered: Option<String>,
        engine_type: EngineType,
        system_catalog: Arc<Catalog>,
    ) -> Self {
        let (engines, settings, chosen) = (use_engines(), use_settings(), RwSignal::new(remembered));
        let choice = Memo::new(move |before: Option<&Choice>| {
            let (Some(mut listed), Some(settings)) = (engines.value.get(), settings.value.get()) else {
                return Choice::Unknown(engines.error.get().or(settings.error.get()));
            };
            listed.retain(|engine| engine.profile.engine_type == engine_type);
            choose(listed, settings.system_engine, chosen.get().as_deref(), before)
        });
        let (contact, own_catalog, retry) = (RwSignal::new(Contact::Connecting), RwSignal::new(None), Trigger::new());
        Effect::new(move || {
            retry.track();
            let choice = choice.get();
            if !matches!(choice, Choice::Engine(_)) {
                own_catalog.set(None);
            }
            contact.set(match choice {
                Choice::Engine(engine) => {
                    spawn_local_scoped_with_cancellation(async move {
                        let answer = connect(&engine).await;
                        own_catalog.set(answer.clone().ok());
                        contact.set(answer.err().unwrap_or(Contact::Ready));
                    });
                    Contact::Connecting
                }
                Choice::Unknown(error) => error.map_or(Contact::Connecting, Contact::Lost),
                Choice::System => Contact::System,
                Choice::None => Contact::NoEngine,
            });
        });
        let catalog = Memo::new(move |_| own_catalog.get().unwrap_or_else(|| Arc::clone(&system_catalog)));
        Self {
            catalog,
            contact,
            pipeline_id: StoredValue::new(pipeline_id),
            engine_type,
            engines,
            choice,
            chosen,
            retry,
        }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// The id of the engine to call, or why there is none.
    pub fn ready(self) -> Result<String, &'static str> {
        match (self.contact.get(), self.engine()) {
            (Contact::Ready, Some(engine)) => Ok(engine.id),
            (Contact::Connecting | Contact::Ready, _) => Err("Connecting to the authoring engine"),
            (Contact::System, _) => {
                Err("The system engine cannot validate, preview or run. Choose a registered engine")
            }
            (Contact::NoEngine, _) => Err("You have no engine to use"),
            (Contact::Unfit(Unfit::TooOld), _) => Err("The authoring engine is too old"),
            (Contact::Unfit(_) | Contact::Lost(_), _) => Err("The authoring engine is unreachable"),
        }
    }

    /// Looks for the engine again if a call to it got no answer.
    pub fn note_failure(self, error: &Error) {
        if error.is_unreachable() {
            self.retry.notify();
        }
    }

    pub fn name(self) -> String {
        match self.choice.get() {
            Choice::Engine(engine) => engine.profile.name,
            Choice::System => SYSTEM_ENGINE_NAME.to_owned(),
            Choice::Unknown(_) | Choice::None => "No engine".to_owned(),
        }
    }

    fn engine(self) -> Option<Engine> {
        match self.choice.get() {
            Choice::Engine(engine) => Some(engine),
            _ => None,
        }
    }
}

/// The engine that the author chose, else the one in use, which so stays when it goes offline, else the first that runs.
fn choose(engines: Vec<Engine>, has_system: bool, chosen: Option<&str>, before: Option<&Choice>) -> Choice {
    let named = |id: &str| engines.iter().find(|engine| engine.id == id);
    let in_use = match before {
        Some(Choice::Engine(engine)) => named(&engine.id),
        _ => None,
    };
    let able = engines.iter().find(|engine| engine.is_online() && engine.profile.can_author());
    match chosen.and_then(named).or(in_use).or(able).or(engines.first()) {
        _ if has_system && chosen == Some(SYSTEM_ENGINE) => Choice::System,
        Some(engine) => Choice::Engine(crate::engines::at_rest(engine.clone())),
        None if has_system => Choice::System,
        None => Choice::None,
    }
}

async fn connect(engine: &Engine) -> Result<Arc<Catalog>, Contact> {
    test_engine(engine).await.map_err(Contact::Unfit)?;
    api::engine::catalog(&engine.id).await.map(Arc::new).map_err(Contact::Lost)
}
