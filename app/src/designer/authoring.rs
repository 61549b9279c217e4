//! The authoring engine: the one that supplies stage definitions, validates and previews.

use std::sync::Arc;

use icondata_lu::{LuChevronDown, LuServer};
use leptos::prelude::*;
use leptos::task::{spawn_local, spawn_local_scoped_with_cancellation};
use millrace_model::Catalog;
use millrace_protocol::Engine;

use super::draft::Draft;
use crate::api::{self, Error, Remote, Submission};
use crate::engines::{Reachability, use_engines};
use crate::kit::{Badge, Banner, Icon, Menu, MenuItem, Toasts, Tone};

#[derive(Clone, PartialEq)]
pub enum Contact {
    Connecting,
    Ready,
    NoEngine,
    Lost(Error),
}

#[derive(Clone, Copy)]
pub struct Authoring {
    /// The engine's own or, while there is no engine to ask, the hub's.
    pub catalog: Memo<Arc<Catalog>>,
    pub contact: RwSignal<Contact>,
    engines: Remote<Vec<Engine>>,
    engine: Memo<Option<Engine>>,
    chosen: RwSignal<Option<String>>,
    retry: Trigger,
}

impl Authoring {
    pub fn new(remembered: Option<String>, system_catalog: Arc<Catalog>) -> Self {
        let (engines, chosen) = (use_engines(), RwSignal::new(remembered));
        let engine = Memo::new(move |before: Option<&Option<Engine>>| {
            // An engine that was picked by default stays picked when it goes offline.
            let wanted = [chosen.get(), before.and_then(Option::as_ref).map(|engine| engine.id.clone())];
            let engines = engines.value.get()?;
            let named = wanted.iter().flatten().find_map(|id| engines.iter().find(|engine| engine.id == *id));
            named.or(engines.iter().find(|engine| engine.online)).or(engines.first()).cloned()
        });
        let (contact, own_catalog, retry) = (RwSignal::new(Contact::Connecting), RwSignal::new(None), Trigger::new());
        let address =
            Memo::new(move |_| engine.get().map(|engine| (engine.id, engine.profile.public_url, engine.online)));
        let is_listed =
            Memo::new(move |_| engines.value.read().is_some().then_some(Ok(())).or(engines.error.get().map(Err)));
        Effect::new(move || {
            retry.track();
            contact.set(match (address.get(), is_listed.get()) {
                (Some((id, ..)), _) => {
                    spawn_local_scoped_with_cancellation(async move {
                        let answer = api::engine::catalog(&id).await.map(Arc::new);
                        own_catalog.set(answer.clone().ok());
                        contact.set(answer.map_or_else(Contact::Lost, |_| Contact::Ready));
                    });
                    Contact::Connecting
                }
                (None, None) => Contact::Connecting,
                (None, Some(Ok(()))) => Contact::NoEngine,
                (None, Some(Err(error))) => Contact::Lost(error),
            });
        });
        let catalog = Memo::new(move |_| {
            own_catalog.get().filter(|_| engine.read().is_some()).unwrap_or_else(|| Arc::clone(&system_catalog))
        });
        Self { catalog, contact, engines, engine, chosen, retry }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// The id of the engine to call, or why there is none.
    pub fn ready(self) -> Result<String, &'static str> {
        match (self.contact.get(), self.engine.get()) {
            (Contact::Ready, Some(engine)) => Ok(engine.id),
            (Contact::Connecting, _) => Err("Connecting to the authoring engine"),
            (Contact::Lost(_), _) => Err("The authoring engine is unreachable"),
            (Contact::NoEngine | Contact::Ready, _) => Err("No engine is registered"),
        }
    }

    /// Looks for the engine again if a call to it got no answer.
    pub fn note_failure(self, error: &Error) {
        if error.is_unreachable() {
            self.retry.notify();
        }
    }

    fn name(self) -> String {
        self.engine.get().map_or_else(|| "No engine".to_owned(), |engine| engine.profile.name)
    }
}

#[component]
pub fn EngineChooser(pipeline_id: String) -> impl IntoView {
    let (authoring, toasts) = (Authoring::expect(), Toasts::expect());
    let choose = Callback::new(move |id: String| {
        authoring.chosen.set(Some(id.clone()));
        let request = api::pipelines::set_authoring_engine(&pipeline_id, Some(id));
        spawn_local(async move {
            if let Err(error) = request.await {
                toasts.error(format!("Your choice of engine could not be saved. {error}"));
            }
        });
    });
    let trigger = move || {
        let light = move || match authoring.contact.get() {
            Contact::Ready => Tone::Success,
            Contact::Connecting => Tone::Neutral,
            Contact::NoEngine | Contact::Lost(_) => Tone::Danger,
        };
        view! {
            <span class=move || format!("engine-light {}", light().class())></span>
            <span class="engine-name truncate" title="Authoring engine">{move || authoring.name()}</span>
            <Icon icon=LuChevronDown />
        }
    };
    let choice = move |engine: Engine| {
        let (id, profile) = (StoredValue::new(engine.id.clone()), engine.profile.clone());
        let checked =
            Signal::derive(move || authoring.engine.get().is_some_and(|engine| engine.id == *id.read_value()));
        view! {
            <MenuItem icon=LuServer checked on_click=move || choose.run(id.get_value())>
                <span class="engine-choice">
                    <strong class="truncate">{profile.name}</strong>
                    <span class="row muted">
                        <Reachability engine />
                        {format!("v{}", profile.version)}
                        {profile.labels.into_iter().map(|label| view! { <Badge>{label}</Badge> }).collect_view()}
                    </span>
                </span>
            </MenuItem>
        }
    };
    view! {
        <Menu label="Authoring engine" class="btn ghost" trigger>
            <p class="menu-note">
                "The authoring engine supplies the stage library, and runs previews and validation."
            </p>
            <For
                each=move || authoring.engines.value.get().unwrap_or_default()
                key=|engine| (engine.id.clone(), engine.online, format!("{:?}", engine.profile))
                children=choice
            />
        </Menu>
    }
    .into_any()
}

#[component]
pub fn EngineNotice(draft: Draft) -> impl IntoView {
    const MEANWHILE: &str =
        " You can go on editing with the hub's built-in stages, but Preview and Validate need an engine.";
    let (authoring, draft, saving) = (Authoring::expect(), StoredValue::new(draft), Submission::default());
    let retry = move |_| {
        authoring.engines.reload();
        authoring.retry.notify();
    };
    move || {
        let (headline, detail, remedy) = match authoring.contact.get() {
            Contact::Connecting | Contact::Ready => return None,
            Contact::NoEngine => {
                let remedy = view! { <a class="btn small" href="/engines">"Add an engine"</a> };
                ("No engine is registered.".to_owned(), MEANWHILE.to_owned(), remedy.into_any())
            }
            Contact::Lost(Error::NeedsReload { url }) => {
                let reload = move |_| {
                    let (draft, url) = (draft.get_value(), url.clone());
                    saving.run(async move { draft.save().await }, move |_| api::engine::reload_for(&url));
                };
                let remedy =
                    view! { <button type="button" class="btn small" on:click=reload>"Save and reload"</button> };
                let headline = format!("The engine “{}” registered after this page was loaded.", authoring.name());
                (headline, " Reload the page to use it.".to_owned(), remedy.into_any())
            }
            Contact::Lost(error) => {
                let remedy = view! { <button type="button" class="btn small" on:click=retry>"Try again"</button> };
                let headline = format!("The engine “{}” is unreachable.", authoring.name());
                (headline, format!(" {error}{MEANWHILE}"), remedy.into_any())
            }
        };
        Some(
            view! { <Banner tone=Tone::Warning><p><strong>{headline}</strong>{detail}</p>{remedy}</Banner> }.into_any(),
        )
    }
}
