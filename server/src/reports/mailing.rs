//! Sending a report by e-mail.

use millrace_protocol::{DeliveryReport, MailReport, Permission, Subject};

use super::entities::definition;
use super::{letter, stored};
use crate::error::{Error, Result};
use crate::security::Rights;
use crate::store::{Tx, decode};
use crate::{Hub, access, events, subscriptions};

pub async fn on_demand(tx: &Tx, hub: &Hub, id: &str, number: i64, wish: &MailReport) -> Result<()> {
    let report = stored::get(tx, id, number).await?;
    if wish.to.is_empty() {
        return Err(Error::bad_request("Give at least one address.").at("to"));
    }
    send(tx, hub, &report, subscriptions::recipients("to", &wish.to)?).await
}

/// Whoever chose the recipients must be able to read the report, or they could have another's counts sent to them.
pub async fn to_recipients(tx: &Tx, hub: &Hub, row: &definition::Model, report: &DeliveryReport) -> Result<()> {
    let recipients: Vec<String> = decode(&row.recipients)?;
    if recipients.is_empty() {
        return Ok(());
    }
    let (editor, sources) = (Rights::of(tx, &tx.actor.organization, &row.editor_id).await?, stored::sources(report));
    let standings = access::standings(tx, &editor, sources.clone()).await?;
    if !sources.iter().all(|id| standings.get(id).is_some_and(|standing| standing.allows(&editor, Permission::Read))) {
        return Err(Error::forbidden(format!(
            "{} saved the recipients, and may not read all that is in this report. Save the definition as someone who may.",
            editor.name
        )));
    }
    send(tx, hub, report, recipients).await
}

async fn send(tx: &Tx, hub: &Hub, report: &DeliveryReport, to: Vec<String>) -> Result<()> {
    let (heading, origin) = (&report.heading, &hub.origins[0]);
    let (definition, detail) = (&heading.definition, format!("Report {}, to {}", heading.number, to.join(", ")));
    subscriptions::mail(tx, hub, &definition.id, letter::write(report, to, &format!("{origin}{}", heading.path()))?)
        .await?;
    events::append_detailed(tx, Subject::Report, &definition.id, &definition.name, "mailed", &detail).await
}
