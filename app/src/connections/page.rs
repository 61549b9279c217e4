//! One connection: its form, what it reaches, and where it is used.

use std::sync::Arc;

use futures_util::future::{OptionFuture, try_join};
use icondata_lu::{LuChevronRight, LuPlugZap, LuShare2, LuTrash2};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_model::connection::ConnectionValues;
use millrace_model::{Catalog, EngineType};
use millrace_protocol::{Connection, NewConnection, Reached, Tried};

use super::browser::browser;
use super::uses::uses;
use super::{CONNECTIONS, NEW, connection_path};
use crate::api::{self, Remote, Submission};
use crate::designer::connection_form;
use crate::engines::use_engines;
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded, use_go};
use crate::people::Sharer;

#[component]
pub fn ConnectionPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id").filter(|id| id != NEW));
    let open = move |id: Option<String>| {
        let opened = Remote::new(move || {
            let stored = OptionFuture::from(id.as_deref().map(api::connections::get));
            try_join(async { stored.await.transpose() }, api::system_catalog())
        });
        loaded(opened, |opened| {
            let (stored, system_catalog) = opened.get();
            Work::new(stored, system_catalog).view()
        })
    };
    view! { <div class="page">{move || { let id = id.get(); untrack(|| open(id)) }}</div> }.into_any()
}

#[derive(Clone, Copy)]
pub struct Work {
    /// None until a new one is saved.
    stored: RwSignal<Option<Connection>>,
    values: RwSignal<ConnectionValues>,
    /// The id of the authoring engine; blank if none is online.
    pub engine: RwSignal<String>,
    /// The id, name and type of those that can try this type of connection.
    engines: Memo<Vec<(String, String, EngineType)>>,
    system_catalog: StoredValue<Arc<Catalog>>,
    catalog: Memo<Arc<Catalog>>,
    may_edit: bool,
}

impl Work {
    fn new(stored: Option<Connection>, system_catalog: Catalog) -> Self {
        let first_type =
            system_catalog.connections.first().map(|first| first.connection_type.clone()).unwrap_or_default();
        let values = match stored.clone() {
            Some(Connection { connection_type, settings, .. }) => {
                ConnectionValues { connection_type, settings: settings.unwrap_or_default() }
            }
            None => ConnectionValues { connection_type: first_type, ..ConnectionValues::default() },
        };
        let (values, system_catalog) = (RwSignal::new(values), StoredValue::new(Arc::new(system_catalog)));
        let (registered, engine) = (use_engines(), RwSignal::new(String::new()));
        let engines = Memo::new(move |_| {
            let (catalog, values) = (system_catalog.read_value(), values.read());
            let wanted = &values.connection_type;
            // Of a type that the hub does not know, only an engine can tell.
            let has_type = |own| catalog.of(own).takes_connection(wanted) || catalog.connection(wanted).is_none();
            let able = registered.value.get().into_iter().flatten();
            let able = able.filter(|it| it.is_online() && it.profile.can_author() && has_type(it.profile.engine_type));
            able.map(|engine| (engine.id, engine.profile.name, engine.profile.engine_type)).collect::<Vec<_>>()
        });
        Effect::new(move |_| {
            let engines = engines.read();
            if engines.iter().all(|(id, ..)| *id != *engine.read_untracked()) {
                engine.set(engines.first().map(|(id, ..)| id.clone()).unwrap_or_default());
            }
        });
        // While no engine answers, the hub's own definitions stand in.
        let own = Remote::new(move || {
            let asked = engine.with(|id| (!id.is_empty()).then(|| api::engine::connection_catalog(id)));
            async { Ok(OptionFuture::from(asked).await.and_then(Result::ok).map(Arc::new)) }
        });
        Self {
            may_edit: stored.as_ref().is_none_or(|stored| stored.settings.is_some()),
            stored: RwSignal::new(stored),
            values,
            system_catalog,
            catalog: Memo::new(move |_| own.value.get().flatten().unwrap_or_else(|| system_catalog.get_value())),
            engine,
            engines,
        }
    }

    pub fn engine_type(self) -> EngineType {
        self.engines.read().iter().find(|(id, ..)| *id == *self.engine.read()).map(|it| it.2).unwrap_or_default()
    }

    /// What the form holds, unless that is what the hub has.
    pub fn tried(self) -> Tried {
        let values = self.values.get_untracked();
        match self.stored.get_untracked() {
            Some(stored) if stored.settings.as_ref().is_none_or(|saved| *saved == values.settings) => {
                Tried::Saved(stored.id)
            }
            _ => Tried::Unsaved(values),
        }
    }

    fn view(self) -> AnyView {
        let name =
            Memo::new(move |_| self.stored.read().as_ref().map_or("New connection".to_owned(), |it| it.name.clone()));
        Effect::new(move |_| set_title(&name.read()));
        let id = self.stored.get_untracked().map(|stored| stored.id);
        let contents = Signal::derive(move || {
            let (catalog, values) = (self.catalog.read(), self.values.read());
            catalog.connection(&values.connection_type).map_or("Contents".to_owned(), |it| it.contents.clone())
        });
        view! {
            <header class="page-header">
                <div class="title-line">
                    <a class="crumb" href=CONNECTIONS>"Connections"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{name}</h1>
                </div>
                {id.clone().map(|id| self.actions(id, name))}
            </header>
            {self.form()}
            {browser(self, contents)}
            {id.map(uses)}
        }
        .into_any()
    }

    fn actions(self, id: String, name: Memo<String>) -> AnyView {
        let (id, sharer, go, deleting) = (StoredValue::new(id), Sharer::expect(), use_go(), RwSignal::new(false));
        let confirm = move || {
            view! {
                <ConfirmDialog
                    title=format!("Delete “{}”?", name.get())
                    consequence="Its settings and its secrets cannot be brought back."
                    action="Delete"
                    request=move || api::connections::delete(&id.read_value())
                    on_done=move || go.run(CONNECTIONS.to_owned())
                    on_close=move || deleting.set(false)
                />
            }
        };
        view! {
            <div class="row">
                <Button icon=LuShare2 label="Share" on_click=move || sharer.open(&id.read_value(), &name.read()) />
                {self.may_edit.then(|| view! { <Button icon=LuTrash2 label="Delete" on_click=move || deleting.set(true) /> })}
            </div>
            {move || deleting.get().then(|| untrack(confirm))}
        }
        .into_any()
    }

    fn form(self) -> AnyView {
        let (saving, testing, reached) = (Submission::default(), Submission::default(), RwSignal::new(None));
        let stored = self.stored.get_untracked();
        let [name, description] = stored.map(|it| [it.name, it.description]).unwrap_or_default().map(RwSignal::new);
        // What was found is about the values as they were.
        Effect::new(move |_| {
            self.values.track();
            self.engine.track();
            reached.set(None);
            [saving, testing].map(|submission| submission.error.set(None))
        });
        let test = move |_| {
            reached.set(None);
            let request = api::engine::test_connection(&self.engine.read_untracked(), &self.tried());
            testing.run(request, move |Reached { system }| reached.set(Some(system)));
        };
        let (toasts, go) = (Toasts::expect(), use_go());
        let save = move |_| {
            let (id, revision) = self.stored.get().map(|stored| (stored.id, stored.revision)).unzip();
            let ConnectionValues { connection_type, settings } = self.values.get();
            let new =
                NewConnection { name: name.get(), description: description.get(), connection_type, settings, revision };
            saving.run(api::connections::save(id.as_deref(), &new), move |saved| {
                toasts.success(format!("“{}” is saved.", saved.name));
                if id.is_none() {
                    return go.run(connection_path(&saved.id));
                }
                self.values.write().settings = saved.settings.clone().unwrap_or_default();
                self.stored.set(Some(saved));
            });
        };
        let findings = Signal::derive(move || {
            let error = saving.error.get().or(testing.error.get());
            error.as_ref().and_then(|error| error.verdict().cloned()).unwrap_or_default()
        });
        let fields = match self.may_edit {
            true => view! {
                <div class="field-columns">
                    <TextField label="Name" value=name required=true error=saving.field_error("name") />
                    <TextField label="Description" value=description />
                    {self.stored.read_untracked().is_none().then(|| self.type_choice())}
                </div>
                {connection_form(self.values, self.catalog.into(), findings)}
            }
            .into_any(),
            false => view! {
                <p>{description}</p>
                <p class="muted">"You can use this connection. Only those who may change it see its settings."</p>
            }
            .into_any(),
        };
        let has_no_engine = move || self.engine.read().is_empty();
        let engines = Signal::derive(move || match self.engines.get() {
            engines if engines.is_empty() => vec![(String::new(), "None for this type is online".to_owned())],
            engines => engines.into_iter().map(|(id, name, _)| (id, name)).collect(),
        });
        view! {
            <section class="card connection" aria-label="Settings">
                {fields}
                <ErrorBanner message=saving.message() />
                <ErrorBanner message=testing.message() />
                {move || reached.get().map(|system| view! { <Banner tone=Tone::Success><p>"Connected to " {system} "."</p></Banner> })}
                <div class="connection-actions">
                    <SelectField label="Authoring engine" value=self.engine options=engines />
                    <button type="button" class="btn" disabled=move || testing.busy.get() || has_no_engine() on:click=test>
                        <Icon icon=LuPlugZap />
                        "Test"
                    </button>
                    {self.may_edit.then(|| view! { <button type="button" class="btn primary" disabled=saving.busy on:click=save>"Save"</button> })}
                </div>
            </section>
        }
        .into_any()
    }

    fn type_choice(self) -> AnyView {
        let value = RwSignal::new(self.values.read_untracked().connection_type.clone());
        let start_over = move |chosen: &String, _: Option<&String>, _| {
            self.values.set(ConnectionValues { connection_type: chosen.clone(), ..ConnectionValues::default() });
        };
        Effect::watch(move || value.get(), start_over, false);
        let options = Signal::derive(move || {
            let (system, own) = (self.system_catalog.get_value(), self.catalog.get());
            let further = own.connections.iter().filter(|it| system.connection(&it.connection_type).is_none());
            let all = system.connections.iter().chain(further);
            all.map(|it| (it.connection_type.clone(), it.label.clone())).collect::<Vec<_>>()
        });
        view! { <SelectField label="Type" value options /> }.into_any()
    }
}
