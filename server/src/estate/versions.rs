//! Turning a document of an estate into what this hub would store, and finding the version that it is.

use millrace_model::{FragmentSource, FragmentUse, Pipeline, Stage};
use millrace_protocol::Named;
use millrace_protocol::estate::{EstateKey, EstateKind, SuppliedSecrets};

use super::applying::Applying;
use super::omissions;
use super::outcome::{Halt, Outcome, Stepped};
use super::portable::{logic, named, shown};
use crate::pipelines::kept;
use crate::{access, connections};

impl Applying<'_> {
    /// Sealed, and with this hub's connections and fragments. A secret that is not supplied comes from `known`.
    pub async fn stored(
        &self,
        wanted: &Pipeline,
        secrets: &SuppliedSecrets,
        known: Option<&Pipeline>,
    ) -> Stepped<Pipeline> {
        let (tx, hub) = (self.tx, self.hub);
        if let Some(excess) = wanted.excess() {
            return Err(Halt::at("stages", excess));
        }
        let mut document = omissions::supply(wanted, secrets)?;
        if let Some(known) = known {
            // Searching a document for credentials is the costly part.
            let look = match omissions::has_any(&document) {
                true => shown(tx, hub, known).await?,
                false => named(tx, hub, known).await?,
            };
            document = omissions::restore(&document, &look, known)?;
        }
        for (at, stage) in wanted.stages.iter().enumerate() {
            let Some(used) = &stage.fragment else { continue };
            let held = known.and_then(|known| known.fragment(&stage.id));
            let place = format!("stages[{at}].fragment.document.name");
            document.stages[at].fragment = Some(Box::new(Box::pin(self.filed(used, held, &place)).await?));
        }
        connections::match_by_name(tx, &mut document, hub.system.catalog()).await?;
        Ok(hub.vault.seal(tx, document).await?)
    }

    /// Whether `known` is the version that is wanted.
    pub async fn fits(&self, wanted: &Pipeline, secrets: &SuppliedSecrets, known: &Pipeline) -> Stepped<bool> {
        let is_like = wanted.stages.iter().map(|stage| &stage.id).eq(known.stages.iter().map(|stage| &stage.id));
        let wanted = Pipeline { kind: known.kind, ..wanted.clone() };
        Ok(is_like && logic(&self.stored(&wanted, secrets, Some(known)).await?) == logic(known))
    }

    /// The newest version of the pipeline that fits.
    pub async fn version_like(
        &self,
        pipeline: &str,
        wanted: &Pipeline,
        secrets: &SuppliedSecrets,
    ) -> Stepped<Option<(Named, Pipeline)>> {
        for version in kept::recent_versions(self.tx, pipeline).await? {
            let document = kept::version_document(self.tx, &version.id).await?;
            if self.fits(wanted, secrets, &document).await? {
                return Ok(Some((version, document)));
            }
        }
        Ok(None)
    }

    /// Moves boxes to their fragments' current versions if that is wished, and else tells of those that fall behind.
    pub async fn tend_boxes(&self, sealed: &mut Pipeline) -> Stepped<Outcome> {
        let source = |stage: &Stage| Some((stage.id.clone(), stage.fragment.as_ref()?.source.clone()?));
        let (boxes, mut outcome): (Vec<_>, _) = (sealed.stages.iter().filter_map(source).collect(), Outcome::default());
        for (box_id, mut source) in boxes {
            outcome.uses.push(source.id.clone());
            let held = self.held.pipelines.get(&source.id);
            let versions = kept::recent_versions(self.tx, &source.id).await?;
            let Some(current) = versions.into_iter().next().filter(|it| it.id != source.version) else { continue };
            let document = kept::version_document(self.tx, &current.id).await?;
            if self.wish.update_fragments && self.is_readable(&source.id).await? {
                (source.version, source.number) = (current.id, current.name);
                sealed.update_fragment(self.hub.system.catalog(), &box_id, source, document);
            } else if held.is_some_and(|held| held.current != Some(current.id))
                && sealed.fragment(&box_id).is_some_and(|used| logic(&used.document) != logic(&document))
            {
                let (name, number) = (document.name, source.number);
                outcome
                    .notes
                    .push(format!("`{box_id}` stays on v{number} of “{name}”; --update-fragments moves it on."));
            }
        }
        Ok(outcome)
    }

    async fn is_readable(&self, id: &str) -> Stepped<bool> {
        Ok(!access::visible(self.tx, [id.to_owned()].into()).await?.is_empty())
    }

    /// The box with a published version in place of its copy. It stays on the version that it `held`, if that fits.
    async fn filed(&self, used: &FragmentUse, held: Option<&FragmentUse>, place: &str) -> Stepped<FragmentUse> {
        let (copy, prefix) = (&used.document, used.prefix.clone());
        if copy.has_boxes() {
            return Err(Halt::at(place, "A fragment cannot hold another."));
        }
        let key = EstateKey::new(EstateKind::Fragment, &copy.name, 1);
        let (secrets, kin) = (self.contents.secrets(&key), self.fragments_named(&key, place)?);
        let is_of_kin = |id: &String| kin.contains(id) || !self.held.keys.contains_key(id);
        if let Some(held) = held.filter(|held| held.source.as_ref().is_none_or(|source| is_of_kin(&source.id)))
            && self.fits(copy, secrets, &held.document).await?
        {
            return Ok(FragmentUse { prefix, ..held.clone() });
        }
        for id in kin {
            if let Some((Named { id: version, name: number }, document)) = self.version_like(&id, copy, secrets).await?
            {
                let source = Some(FragmentSource { id, version, number });
                return Ok(FragmentUse { source, prefix, document: document.without_tests() });
            }
        }
        Err(Halt::at(place, format!("No version of the {key} that you may read is like this copy. Add its file.")))
    }

    fn fragments_named(&self, key: &EstateKey, place: &str) -> Stepped<Vec<String>> {
        match self.contents.namesakes(key) {
            given if given.is_empty() => Ok(self.held.namesakes(key).into_iter().cloned().collect()),
            given => given.into_iter().map(|(key, _)| self.id_of(key, place).cloned()).collect(),
        }
    }
}
