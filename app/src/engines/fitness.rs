//! Whether this browser can design with an engine, which is another matter than whether the hub hears from it.

use icondata_lu::{LuCircleCheck, LuLoaderCircle, LuRefreshCw, LuTriangleAlert};
use leptos::prelude::*;
use millrace_protocol::{Engine, OLDEST_AUTHORING_VERSION};
use web_sys::Url;

use crate::api::{self, Error, Remote};
use crate::kit::{Icon, Tone, now_ms};

/// Why an engine cannot be the authoring engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unfit {
    TooOld,
    OtherProtocol,
    UntrustedCertificate,
    /// It answers, but not to pages from this address.
    OtherOrigin,
    Unreachable,
    /// The page's content security policy is older than the engine.
    NeedsReload,
}

impl Unfit {
    pub fn label(self) -> &'static str {
        match self {
            Self::TooOld => "Too old",
            Self::OtherProtocol => "Other protocol",
            Self::UntrustedCertificate => "Untrusted certificate",
            Self::OtherOrigin => "Refuses this page",
            Self::Unreachable => "Unreachable",
            Self::NeedsReload => "Not tested yet",
        }
    }

    /// The cause and the remedy.
    pub fn explanation(self, engine: &Engine) -> String {
        let (url, version) = (&engine.profile.public_url, &engine.profile.version);
        match self {
            Self::TooOld => {
                format!(
                    "It runs version {version}, and the designer needs {OLDEST_AUTHORING_VERSION} or later. Upgrade it."
                )
            }
            Self::OtherProtocol => format!(
                "This page uses HTTPS, so the browser will not call {url}. Serve the engine over HTTPS, and give that \
                 address as its --public-url."
            ),
            // A browser does not tell a page why a connection failed.
            Self::UntrustedCertificate => format!(
                "It is running, but this browser refused the connection to {url}, most likely for its certificate. \
                 Open that address, accept the certificate, and test again."
            ),
            Self::OtherOrigin => format!(
                "{url} answers only the hub's own address. Open the hub there, or give this address as the hub's \
                 --public-url."
            ),
            Self::Unreachable if engine.is_online() => {
                format!(
                    "It is running, but {url} does not answer this browser. Check its --public-url and any firewall."
                )
            }
            Self::Unreachable => format!("{url} does not answer, and the hub does not hear from it either. Start it."),
            Self::NeedsReload => "It registered after this page was loaded. Reload the page to use it.".to_owned(),
        }
    }
}

/// The outcome of a test. There is none while it runs.
pub type Fitness = Option<Result<(), Unfit>>;

pub async fn test_engine(engine: &Engine) -> Result<(), Unfit> {
    let url = &engine.profile.public_url;
    let is_secure = url.starts_with("https:");
    let is_mixed =
        url.starts_with("http:") && window().location().protocol().is_ok_and(|protocol| protocol == "https:");
    if !engine.profile.can_author() {
        return Err(Unfit::TooOld);
    } else if is_mixed && !is_loopback(url) {
        return Err(Unfit::OtherProtocol);
    }
    let began = now_ms();
    let Err(error) = api::engine::health(url).await else { return Ok(()) };
    let timed_out = (now_ms() - began).unsigned_abs() >= api::engine::HEALTH_TIMEOUT.as_secs() * 900;
    Err(match error {
        Error::NeedsReload { .. } => Unfit::NeedsReload,
        _ if timed_out || !error.is_unreachable() => Unfit::Unreachable,
        _ if api::engine::answers_at_all(url).await == Ok(true) => Unfit::OtherOrigin,
        _ if is_secure && engine.is_online() => Unfit::UntrustedCertificate,
        _ => Unfit::Unreachable,
    })
}

/// Tests an engine now, when it comes or goes, and when `again` fires.
pub fn use_fitness(engine: Signal<Engine>, again: Trigger) -> Signal<Fitness> {
    let subject = Memo::new(move |_| super::at_rest(engine.get()));
    let outcome = Remote::new(move || {
        again.track();
        let engine = subject.get();
        async move { Ok(test_engine(&engine).await) }
    });
    outcome.value.into()
}

#[component]
pub fn FitnessLabel(fitness: Signal<Fitness>) -> impl IntoView {
    move || {
        let (tone, icon, text) = match fitness.get() {
            None => (Tone::Neutral, LuLoaderCircle, "Testing…"),
            Some(Ok(())) => (Tone::Success, LuCircleCheck, "Reachable"),
            Some(Err(unfit @ Unfit::NeedsReload)) => (Tone::Neutral, LuRefreshCw, unfit.label()),
            Some(Err(unfit)) => (Tone::Warning, LuTriangleAlert, unfit.label()),
        };
        view! { <span class=format!("reachability {}", tone.class())><Icon icon />{text}</span> }.into_any()
    }
}

/// Browsers let a secure page call these over plain HTTP.
fn is_loopback(url: &str) -> bool {
    Url::new(url).is_ok_and(|url| matches!(url.hostname().as_str(), "localhost" | "127.0.0.1" | "[::1]"))
}
