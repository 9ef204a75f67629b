//! Finds the places that spell a name, and sorts them.

use std::collections::BTreeSet;

use graphflow_graph::{FileId, NodeId, SymbolKind};
use graphflow_resolve::{Meaning, Project, Target};
use graphflow_snapshot::Result;
use graphflow_syntax::document::{Context, SiteKind};
use graphflow_text::{bare_name, word_offsets};

use crate::linked::Linked;
use crate::sense::{Entity, Place, Sense};
use crate::spelling::{Spelling, Spellings};
use crate::verdict::{Classifier, Verdict};
use crate::{Codebase, Leftover, Occurrence, Query, Seed, Source, Subject, Survey, skipped};

/// A quick survey parses no more than this again.
const MAX_QUICK_BYTES: usize = 600_000;

impl Codebase<'_> {
    pub fn survey(&mut self, query: &Query) -> Result<Survey> {
        let word = bare_name(&query.name);
        self.load(query.seeds.iter().map(|seed| seed.file()))?;
        let mut subject = query.subject.clone().unwrap_or_else(|| self.subject_of(query));
        let spellings = Spellings::of(&subject);
        let files = self.load_spelling(&spellings, query)?;

        let mut places = Vec::new();
        for &file in &files {
            self.snapshot.check_cancelled()?;
            places.extend(self.places_in(file, &spellings, word));
        }
        let namesakes = self.namesakes(&files, word);
        let family =
            self.family_of(self.entities(query), &namesakes, &places, query.follows_keys)?;
        let definitions = Vec::from_iter(family.iter().filter_map(|entity| {
            if let Entity::Definition(def) = entity { Some(*def) } else { None }
        }));
        if query.subject.is_none() {
            let is_rival = |&&def: &&Target| {
                !self.def(def).flags.hidden
                    && self.def(def).kind != SymbolKind::Section
                    && !definitions.contains(&def)
            };
            subject.is_unique =
                !namesakes.iter().any(|def| is_rival(&def) && self.name(*def) == query.name);
            self.add_owners(&mut subject, &definitions);
        }

        let (mut proven, mut others, mut leftovers) = (Vec::new(), Vec::new(), Vec::new());
        let classifier = Classifier::new(self, query, &subject, &family, &definitions, &namesakes);
        let wiring = graphflow_frameworks::wiring(self.snapshot)?;
        // The rules read the files as they are, and not as an edit would leave them.
        let unrevised = if self.revised().next().is_none() { &places[..] } else { &[] };
        let linked = Linked::new(
            &wiring,
            unrevised,
            definitions.iter().map(|&def| self.node(def)).collect(),
            query.takes_links,
        );
        for place in &places {
            let (source, at) = (self.source(place.file), place.bytes.start);
            let own = classifier.classify(&source, place);
            let (verdict, known) = linked
                .verdict(place)
                .filter(|_| !matches!(own, Verdict::This(..)))
                .unwrap_or((own, Vec::new()));
            match verdict {
                Verdict::This(form, used) => {
                    let meant = place
                        .senses
                        .iter()
                        .flat_map(|sense| sense.entities(place.file))
                        .filter(|entity| family.contains(entity));
                    let targets = meant
                        .filter_map(|entity| {
                            if let Entity::Definition(def) = entity {
                                Some(self.node(def))
                            } else {
                                None
                            }
                        })
                        .chain(known)
                        .collect();
                    proven.push(Occurrence {
                        file: place.file,
                        line: source.line_of(at),
                        bytes: place.bytes.clone(),
                        form,
                        targets,
                        used,
                    });
                }
                Verdict::Other => others.push((place.file, at)),
                Verdict::Leftover(reason, rank) => {
                    leftovers.push(source.leftover(at, reason, rank))
                }
            }
        }
        let mut unread = Vec::new();
        if subject.local_to.is_none() {
            unread = skipped::search(self.snapshot, &subject, &spellings, &mut leftovers)?;
        }
        let mut table = None;
        for (key, model) in wiring.offers.iter().filter(|(key, _)| {
            subject.is_member
                && subject.is_data
                && key.starts_with("table ")
                && self.revised().next().is_none()
        }) {
            let has_it = |model| {
                self.inspector(definitions.first()?.file)?
                    .member(model, word)
                    .iter()
                    .any(|own| definitions.contains(own))
                    .then_some(())
            };
            table = table.or(self.target(*model).and_then(has_it).map(|()| key.clone()));
        }
        self.check()?;
        Ok(Survey {
            table,
            family: definitions.iter().map(|&def| self.node(def)).collect(),
            subject,
            proven,
            others,
            leftovers,
            unread,
        })
    }

    /// The files that have all of `terms`, in the order of their paths.
    pub fn files_with(&self, terms: &[String]) -> Result<Vec<FileId>> {
        let mut files: Option<BTreeSet<FileId>> = None;
        for term in terms {
            let postings = self.snapshot.postings(term)?;
            let having = postings
                .iter()
                .filter(|posting| posting.counts.body > 0)
                .map(|posting| posting.file);
            files = Some(
                having
                    .filter(|file| files.as_ref().is_none_or(|files| files.contains(file)))
                    .collect(),
            );
        }
        let indexed = self.snapshot.catalog.files.iter().map(|file| file.id);
        let mut found = Vec::from_iter(indexed.filter(|file| {
            !self.is_revised(*file) && files.as_ref().is_none_or(|files| files.contains(file))
        }));
        found.extend(self.revised());
        found.sort_by_key(|&file| self.path(file));
        Ok(found)
    }

    pub fn is_spelled(&self, word: &str) -> Result<bool> {
        let spellings = Spellings::of(&Subject { name: word.to_owned(), ..Subject::default() });
        for file in self.files_with(&spellings.terms)? {
            if graphflow_text::has_word(&self.snapshot.text(file)?, word) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Loads the files for which `spells` holds, among those with all of `terms`.
    pub fn load_if(
        &mut self,
        terms: &[String],
        spells: impl Fn(&str) -> bool,
    ) -> Result<Vec<FileId>> {
        let files = self.hold_if(terms, false, spells)?;
        self.load(
            files
                .iter()
                .copied()
                .filter(|&file| self.source_family(file).is_some())
                .collect::<Vec<_>>(),
        )?;
        Ok(files)
    }

    fn hold_if(
        &mut self,
        terms: &[String],
        with_facts: bool,
        spells: impl Fn(&str) -> bool,
    ) -> Result<Vec<FileId>> {
        let mut files = Vec::new();
        for file in self.files_with(terms)? {
            if let Some(source) = self.loaded(file) {
                files.extend(spells(&source.text).then_some(file));
            } else if let Some(text) = Some(self.snapshot.text(file)?).filter(|text| spells(text)) {
                self.hold(file, text, with_facts)?;
                files.push(file);
            }
        }
        Ok(files)
    }

    fn load_spelling(&mut self, spellings: &Spellings, query: &Query) -> Result<Vec<FileId>> {
        let spells = |text: &str| !spellings.find(text).is_empty();
        if !query.is_quick {
            return self.load_if(&spellings.terms, spells);
        }
        let files = self.hold_if(&spellings.terms, true, spells)?;
        let is_explained = |source: &Source| {
            let sites = source.sites_by_line(bare_name(&query.name));
            spellings.find(&source.text).iter().all(|(bytes, spelling)| {
                *spelling == Spelling::Own && sites.contains_key(&source.line_of(bytes.start))
            })
        };
        let mut unexplained =
            Vec::from_iter(files.iter().map(|&file| self.source(file)).filter(|source| {
                source.family().is_some() && !source.is_parsed && !is_explained(source)
            }));
        unexplained.sort_by_key(|source| {
            (self.snapshot.file(source.file).ok().map(|file| file.role), source.text.len())
        });
        let mut bytes = 0;
        let affordable = unexplained.iter().take_while(|source| {
            bytes += source.text.len();
            bytes <= MAX_QUICK_BYTES
        });
        self.load(affordable.map(|source| source.file))?;
        Ok(files)
    }

    fn places_in(&self, file: FileId, spellings: &Spellings, word: &str) -> Vec<Place> {
        let Some(source) = self.loaded(file) else { return Vec::new() };
        let by_line =
            if source.document.is_none() { source.sites_by_line(word) } else { Default::default() };
        let (mut inspector, mut places) = (self.inspector(file), Vec::new());
        for (bytes, spelling) in spellings.find(&source.text) {
            let sites: Vec<SiteKind> = match &source.document {
                Some(document) => document
                    .sites_at(bytes.start)
                    .iter()
                    .filter(|site| site.bytes == bytes)
                    .map(|site| site.kind)
                    .collect(),
                None => by_line
                    .get(&source.line_of(bytes.start))
                    .filter(|_| spelling == Spelling::Own)
                    .cloned()
                    .unwrap_or_default(),
            };
            let senses =
                inspector.as_mut().map(|inspector| {
                    Vec::from_iter(sites.into_iter().map(|site| {
                        Sense::of(source, inspector, site, &source.text[bytes.clone()])
                    }))
                });
            let mut senses = senses.unwrap_or_default();
            // Markup sees more than its script's names, so there only a definition is proof.
            if !senses.is_empty() && source.context_at(bytes.start) == Some(Context::Markup) {
                senses.retain(|sense| matches!(sense.meaning, Meaning::Definitions(_)));
            }
            let shorthand = source
                .document
                .as_ref()
                .filter(|_| senses.len() > 1)
                .and_then(|document| document.shorthand_at(bytes.start));
            places.push(Place { file, bytes, spelling, senses, shorthand });
        }
        places
    }

    fn entities(&self, query: &Query) -> Vec<Entity> {
        let word = bare_name(&query.name);
        let of_seed = |&seed: &Seed| {
            let Some(source) = self.loaded(seed.file()) else { return Vec::new() };
            let offsets: Vec<usize> = match seed {
                Seed::Symbol(node) => {
                    return Vec::from_iter(self.target(node).map(Entity::Definition));
                }
                Seed::Inherited(_) => Vec::new(),
                Seed::Offset(_, at) => vec![at],
                Seed::Line(_, line) | Seed::Variable(_, line) => {
                    word_offsets(source.line(line), word)
                        .map(|at| source.line_range(line).start + at)
                        .collect()
                }
                Seed::Parameter(function) => {
                    let lists = self
                        .definition_offsets(function)
                        .into_iter()
                        .filter_map(|at| source.document.as_ref()?.parameters_at(at));
                    let names = lists.flat_map(|list| list.items).filter_map(|item| item.name);
                    names
                        .filter_map(|name| {
                            (bare_name(&source.text[name.clone()]) == word).then(|| {
                                name.start + source.text[name].find(word).unwrap_or_default()
                            })
                        })
                        .collect()
                }
            };
            let (Some(document), Some(mut inspector)) =
                (&source.document, self.inspector(source.file))
            else {
                return Vec::new();
            };
            let sites = offsets.into_iter().flat_map(|at| document.sites_at(at));
            let mut senses = Vec::from_iter(sites.map(|site| {
                Sense::of(source, &mut inspector, site.kind, &source.text[site.bytes.clone()])
            }));
            senses.retain(|sense| {
                !matches!(sense.meaning, Meaning::OneOf(_))
                    && !sense.entities(source.file).is_empty()
            });
            senses.retain(|sense| {
                !matches!(seed, Seed::Variable(..)) || matches!(sense.site, SiteKind::Local(_))
            });
            // A line means what it defines.
            if let Seed::Line(..) = seed {
                senses.sort_by_key(|sense| !sense.is_definition());
                senses.truncate(1);
            }
            senses.iter().flat_map(|sense| sense.entities(source.file)).collect()
        };
        query.seeds.iter().flat_map(of_seed).collect()
    }

    /// Each place at which a loaded file writes the name of a definition, as overloads do.
    pub fn definition_offsets(&self, node: NodeId) -> Vec<usize> {
        let (Some(document), Some(target)) = (
            self.loaded(node.file()).and_then(|source| source.document.as_ref()),
            self.target(node),
        ) else {
            return Vec::new();
        };
        document
            .sites
            .iter()
            .filter(|site| site.kind == SiteKind::Definition(target.def))
            .map(|site| site.bytes.start)
            .collect()
    }

    fn subject_of(&self, query: &Query) -> Subject {
        let path = query.seeds.first().map_or("", |seed| self.path(seed.file())).to_owned();
        let language =
            query.seeds.first().map(|seed| self.facts(seed.file()).language).unwrap_or_default();
        let subject = Subject { name: query.name.clone(), path, language, ..Subject::default() };
        match self.entities(query).first() {
            Some(&Entity::Definition(target)) => {
                let (def, facts) = (self.def(target), self.facts(target.file));
                let constructs = def.parent.is_some_and(|parent| facts[parent].name == def.name)
                    && def.kind.is_callable();
                let has_owner = def.parent.is_some_and(|parent| {
                    facts[parent].kind.is_type() || facts[parent].kind == SymbolKind::Extension
                });
                let is_member = !constructs
                    && (has_owner
                        || matches!(
                            def.kind,
                            SymbolKind::Method | SymbolKind::Field | SymbolKind::Property
                        ));
                let is_data = def.kind.is_data() || def.kind == SymbolKind::Property;
                Subject {
                    path: self.path(target.file).to_owned(),
                    language: facts.language,
                    is_member,
                    is_data,
                    is_callable: def.kind.is_callable() && !constructs,
                    ..subject
                }
            }
            Some(&Entity::Local(file, scope)) => {
                let source = self.source(file);
                let sites = source.document.iter().flat_map(|document| &document.sites);
                let first = sites.into_iter().find(|site| {
                    site.kind == SiteKind::Local(scope)
                        && source.text[site.bytes.clone()] == *subject.word()
                });
                let line = first.map_or(1, |site| source.line_of(site.bytes.start));
                let function = source
                    .symbols
                    .iter()
                    .rfind(|symbol| symbol.kind.is_callable() && symbol.span.contains(line));
                Subject {
                    is_data: true,
                    local_to: Some(function.map_or((1, u32::MAX), |function| {
                        (function.span.start, function.span.end)
                    })),
                    ..subject
                }
            }
            None => Subject { is_member: true, is_callable: true, ..subject },
        }
    }

    fn add_owners(&self, subject: &mut Subject, definitions: &[Target]) {
        for &def in definitions.iter().filter(|_| subject.is_member) {
            let Some(parent) = self.def(def).parent.map(|parent| Target { def: parent, ..def })
            else {
                continue;
            };
            let is_extension = self.def(parent).kind == SymbolKind::Extension;
            subject.extends_outside |= is_extension
                && self
                    .inspector(def.file)
                    .is_some_and(|mut inspector| inspector.owner(def).is_none());
            subject.owners.extend(
                (!self.def(parent).kind.is_callable()).then(|| self.name(parent).to_owned()),
            );
        }
        subject.owners.sort();
        subject.owners.dedup();
    }
}

impl Seed {
    fn file(self) -> FileId {
        match self {
            Seed::Symbol(node) | Seed::Parameter(node) | Seed::Inherited(node) => node.file(),
            Seed::Line(file, _) | Seed::Variable(file, _) | Seed::Offset(file, _) => file,
        }
    }
}

impl Source {
    pub fn leftover(&self, at: usize, reason: crate::Reason, rank: crate::Rank) -> Leftover {
        Leftover {
            path: self.path.clone(),
            line: self.line_of(at),
            code: self.quote(at),
            reason,
            rank,
            place: Some((self.file, at)),
        }
    }
}
