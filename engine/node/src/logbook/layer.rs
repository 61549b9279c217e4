//! The engine's own lines, taken from `tracing`.
//!
//! Only this crate's events are taken, since the runtime's and the libraries' may quote records. Within this crate,
//! whatever may quote one goes in a field named `detail`, which stays on the engine.

use std::fmt::{Debug, Write};

use millrace_protocol::{LogLevel, LogLine};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::Logbook;

/// Whoever may read an engine's log need not be allowed to know its jobs.
const PRIVATE_FIELDS: [&str; 2] = ["detail", "job_name"];

impl Logbook {
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        OwnLines(self.clone()).with_filter(Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO))
    }
}

struct OwnLines(Logbook);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for OwnLines {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let mut said = Said::default();
        attributes.record(&mut said);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(said);
        }
    }

    fn on_event(&self, event: &Event, context: Context<S>) {
        let mut said = Said::default();
        event.record(&mut said);
        let mut message = String::new();
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            let fields = span.extensions().get::<Said>().map(|said| said.fields.clone()).unwrap_or_default();
            let _ = write!(message, "{}{fields}: ", span.name());
        }
        let level = match *event.metadata().level() {
            Level::ERROR => LogLevel::Error,
            Level::WARN => LogLevel::Warning,
            _ => LogLevel::Info,
        };
        self.0.add(LogLine { level, message: message + &said.message + &said.fields, ..LogLine::default() });
    }
}

#[derive(Default)]
struct Said {
    message: String,
    /// Each after a space.
    fields: String,
}

impl Visit for Said {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let _ = match field.name() {
            name if PRIVATE_FIELDS.contains(&name) => Ok(()),
            "message" => write!(self.message, "{value:?}"),
            name => write!(self.fields, " {name}={value:?}"),
        };
    }
}

#[cfg(test)]
mod tests {
    use tracing_subscriber::layer::SubscriberExt;

    use super::*;

    #[test]
    fn the_engines_lines_are_taken_without_details_secrets_or_those_of_other_crates() {
        let logbook = Logbook::default();
        logbook.hide("s3cret");
        tracing::subscriber::with_default(tracing_subscriber::registry().with(logbook.layer()), || {
            let _job = tracing::info_span!("job", name = "Nightly").entered();
            tracing::warn!(path = "/s3cret/in", detail = "Ann, 250", "failed");
            tracing::debug!("chatter");
            tracing::warn!(target: "millrace_runtime", text = "Ann owes 250", "alert");
        });
        let lines: Vec<_> = logbook.send_before(1).into_iter().map(|line| (line.level, line.message)).collect();
        assert_eq!(lines, [(LogLevel::Warning, r#"job name="Nightly": failed path="/[secret]/in""#.to_owned())]);
    }
}
