//! The application as an engine serves it: a Home page, and the designer on the engine's own pipelines.

mod download;
mod home;
mod hub_user;
mod publish;
mod row;

use std::sync::LazyLock;

use leptos::prelude::*;
use leptos_router::components::{ParentRoute, Route, Routes};
use leptos_router::path;
use millrace_protocol::{Home, HomeKind, HomePipeline, JobAction, Named, Subject};

pub use self::hub_user::as_hub_user;
pub use self::publish::publish_dialog;
use crate::api::{self, Live, Remote};
use crate::kit::{Badge, Tone};
use crate::page::ConfirmDialog;
use crate::{account, designer, shell};

pub const DELETION: &str = "Its file moves to the trash in the engine's data folder. Its offset and error records are \
                            removed. What was published stays on the hub.";

/// Whether an engine served this page, and not a hub.
pub fn is_local() -> bool {
    static IS_LOCAL: LazyLock<bool> =
        LazyLock::new(|| matches!(document().query_selector("meta[name=millrace-host][content=engine]"), Ok(Some(_))));
    *IS_LOCAL
}

/// For words that differ by who served the page.
pub fn hub_or_engine(on_hub: &'static str, on_engine: &'static str) -> &'static str {
    if is_local() { on_engine } else { on_hub }
}

pub fn routes() -> AnyView {
    view! {
        <Routes fallback=shell::NotFoundPage>
            <Route path=path!("/setup") view=account::SetupPage />
            <Route path=path!("/sign-in") view=account::SignInPage />
            <ParentRoute path=path!("") view=shell::Shell>
                <Route path=path!("") view=home::HomePage />
                <Route path=path!("/pipelines") view=home::HomePage />
                <Route path=path!("/pipelines/:id") view=designer::DesignerPage />
            </ParentRoute>
        </Routes>
    }
    .into_any()
}

/// What the engine says of itself, kept current.
#[derive(Clone, Copy)]
pub struct ThisEngine(pub Remote<Home>);

impl ThisEngine {
    pub fn provide(live: Live) {
        provide_context(Self(Remote::new(move || {
            live.track(Subject::Engine);
            api::home::get()
        })));
    }

    pub fn expect() -> Self {
        expect_context()
    }

    pub fn is_registered(self) -> bool {
        self.0.with(|home| home.hub.is_some()) == Some(true)
    }
}

/// Which of the three kinds it is.
pub fn kind_badges(kind: HomeKind) -> AnyView {
    let (tone, label, version) = match kind {
        HomeKind::Local => (Tone::Neutral, "Local", None),
        HomeKind::Published { version, .. } => (Tone::Accent, "Published", Some(version)),
        HomeKind::Controlled { version, .. } => (Tone::Warning, "Control Hub", Some(version)),
    };
    let version = version.map(|number| view! { <Badge tone>"v" {number}</Badge> });
    view! { <div class="badges unbroken"><Badge tone>{label}</Badge>{version}</div> }.into_any()
}

pub fn stop_controlled_dialog(Named { id, name }: Named, on_close: Callback<()>) -> AnyView {
    let live = Live::expect();
    let request = move || {
        let stopping = api::jobs::act(&id, JobAction::Stop);
        Box::pin(async { stopping.await.map(drop) }) as api::Call<()>
    };
    view! {
        <ConfirmDialog
            title=format!("Stop “{name}”?")
            consequence="A job of the hub runs it here. The hub will show that you stopped it, and only the hub can start it again."
            action="Stop"
            request
            on_done=move || live.refresh_all()
            on_close
        />
    }
    .into_any()
}

fn named(pipeline: &HomePipeline) -> Named {
    Named { id: pipeline.id.clone(), name: pipeline.name.clone() }
}
