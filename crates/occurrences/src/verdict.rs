//! Decides whether a name in code is the symbol, something else, or a leftover.

use std::collections::BTreeSet;

use graphflow_graph::{EdgeKind, Family, Language, RelPath, Role, SymbolKind};
use graphflow_resolve::{Gap, Meaning, Project, Target};
use graphflow_syntax::document::{Context, SiteKind};
use graphflow_syntax::facts::{Expr, IMPLIED};
use graphflow_text::{has_word, is_among, without_arity};

use crate::prose::{self, Mention};
use crate::sense::{Entity, Place, Sense};
use crate::spelling::Spelling;
use crate::{Codebase, Form, Query, Rank, Reason, Seed, Source, Subject};

pub(crate) enum Verdict {
    /// With its position among the file's uses.
    This(Form, Option<usize>),
    Other,
    Leftover(Reason, Rank),
}

pub(crate) struct Classifier<'c> {
    codebase: &'c Codebase<'c>,
    query: &'c Query,
    subject: &'c Subject,
    family: &'c BTreeSet<Entity>,
    definitions: &'c [Target],
    /// Whether the project's code has no other member of the name, not even a literal's key.
    is_only_member: bool,
}

impl<'c> Classifier<'c> {
    pub fn new(
        codebase: &'c Codebase<'c>,
        query: &'c Query,
        subject: &'c Subject,
        family: &'c BTreeSet<Entity>,
        definitions: &'c [Target],
        namesakes: &[Target],
    ) -> Self {
        let is_member = |def: &&Target| {
            matches!(
                codebase.def(**def).kind,
                SymbolKind::Method | SymbolKind::Property | SymbolKind::Field
            )
        };
        let is_rival = |def: &Target| {
            !definitions.contains(def) && codebase.source_family(def.file) == subject.family()
        };
        let is_only_member =
            !definitions.is_empty() && !namesakes.iter().filter(is_member).any(is_rival);
        Classifier { codebase, query, subject, family, definitions, is_only_member }
    }

    pub fn classify(&self, source: &Source, place: &Place) -> Verdict {
        let mention = Mention::at(source, place.bytes.clone(), place.spelling);
        let is_ours = |sense: &&Sense| self.is_ours(source, sense);
        let (ours, rest): (Vec<&Sense>, Vec<&Sense>) = place.senses.iter().partition(is_ours);
        if let Some(first) = ours
            .iter()
            .min_by_key(|sense| (!sense.is_definition(), !matches!(sense.site, SiteKind::Use(_))))
            .filter(|_| place.spelling == Spelling::Own)
        {
            let has_side =
                |senses: &[&Sense], is_key: bool| senses.iter().any(|sense| sense.is_key == is_key);
            let form = match place.shorthand {
                Some(start) if !has_side(&ours, false) && has_side(&rest, false) => {
                    Form::ShorthandKey(start)
                }
                Some(start) if !has_side(&ours, true) && has_side(&rest, true) => {
                    Form::ShorthandValue(start)
                }
                _ if first.is_definition() => Form::Definition,
                _ => Form::Use(first.edge(source)),
            };
            return Verdict::This(
                form,
                ours.iter()
                    .find(|sense| matches!(sense.site, SiteKind::Use(_)))
                    .unwrap_or(first)
                    .position(),
            );
        }
        let is_in_scope = self.subject.local_to.is_none_or(|(start, end)| {
            source.path == self.subject.path && (start..=end).contains(&mention.line)
        });
        if place.senses.is_empty() {
            return if is_in_scope { self.of_text(source, &mention) } else { Verdict::Other };
        } else if source.family() != self.subject.family() {
            return self.of_other_language(place, &mention);
        } else if place.spelling != Spelling::Own {
            return self.of_derived(source, place, &mention);
        }
        // Of a name with several senses, the one that resolves is the one that is meant.
        let resolves = |is_key: bool| {
            place.senses.iter().any(|sense| {
                (place.shorthand.is_none() || sense.is_key == is_key)
                    && !sense.is_definition()
                    && matches!(sense.meaning, Meaning::Definitions(_))
            })
        };
        let mut verdicts = place
            .senses
            .iter()
            .filter(|sense| {
                matches!(sense.meaning, Meaning::Definitions(_)) || !resolves(sense.is_key)
            })
            .map(|sense| self.of_sense(source, place, sense, &mention));
        let mut best = verdicts.next().unwrap_or(Verdict::Other);
        for next in verdicts {
            best = match (&best, &next) {
                (Verdict::Other, _) | (_, Verdict::This(..)) => next,
                (Verdict::Leftover(_, old), Verdict::Leftover(_, new)) if new < old => next,
                _ => best,
            };
        }
        best
    }

    fn is_ours(&self, source: &Source, sense: &Sense) -> bool {
        let seeds = || self.query.seeds.iter();
        match &sense.meaning {
            Meaning::Parameter { functions, .. } => seeds().any(|seed| matches!(seed, Seed::Parameter(node) if functions.iter().any(|&function| self.codebase.node(function) == *node))),
            Meaning::Inherited(ty) => seeds().any(|seed| {
                let Seed::Inherited(base) = *seed else { return false };
                self.codebase.target(base).zip(self.codebase.inspector(source.file)).is_some_and(|(base, mut inspector)| inspector.is_subtype(*ty, base))
            }),
            _ => {
                let entities = sense.entities(source.file);
                !entities.is_empty() && entities.iter().all(|entity| self.family.contains(entity))
            }
        }
    }

    /// How likely a use with an unknown receiver is to mean the symbol.
    fn by_name(&self, mention: &Mention) -> Rank {
        if self.subject.is_rare() || self.subject.resembles_owner(mention.receiver()) {
            Rank::Likely
        } else {
            Rank::Possible
        }
    }

    fn of_sense(
        &self,
        source: &Source,
        place: &Place,
        sense: &Sense,
        mention: &Mention,
    ) -> Verdict {
        let (subject, facts, family) = (self.subject, &source.facts, source.family());
        let expr = sense.used(source).map(|used| &facts[used.expr]);
        let is_label = matches!(sense.site, SiteKind::Label(_));
        let written = expr
            .and_then(Expr::name)
            .filter(|_| !is_label)
            .map_or(&*subject.name, |name| without_arity(&facts[name]).trim_start_matches(IMPLIED));
        let is_same_name = written == subject.name
            || (family == Some(Family::Ruby) && written.trim_matches(['@', '=']) == subject.name)
            || written.trim_end_matches('!') == subject.name && family == Some(Family::Rust);
        let (is_call, has_receiver) =
            (sense.edge(source) == EdgeKind::Calls, matches!(expr, Some(Expr::Member { .. })));
        let is_dynamic = matches!(
            family,
            Some(
                Family::Python
                    | Family::Script
                    | Family::Ruby
                    | Family::Php
                    | Family::Lua
                    | Family::Elixir
            )
        );
        let has_separate_fields = matches!(family, Some(Family::Rust | Family::Php))
            || source.language() == Language::Java;
        let is_other_sort = has_separate_fields
            && has_receiver
            && subject.is_member
            && is_call != subject.is_callable
            && !mention.before.ends_with("::");
        let is_parameter = matches!(self.query.seeds.first(), Some(Seed::Parameter(_)));
        let leftover = |reason| Verdict::Leftover(reason, self.by_name(mention));
        match &sense.meaning {
            Meaning::Definitions(_) | Meaning::OneOf(_)
                if sense
                    .entities(source.file)
                    .iter()
                    .any(|entity| self.family.contains(entity)) =>
            {
                Verdict::Leftover(Reason::Ambiguous, Rank::Likely)
            }
            Meaning::Unknown(_) if is_label && is_parameter => {
                let Some(Seed::Parameter(function)) = self.query.seeds.first() else {
                    return Verdict::Other;
                };
                let callee = expr.and_then(Expr::name).map(|name| &facts[name]);
                if callee
                    == self.codebase.target(*function).map(|function| self.codebase.name(function))
                {
                    leftover(Reason::NamedArgument)
                } else {
                    Verdict::Other
                }
            }
            _ if subject.local_to.is_some() => Verdict::Other,
            Meaning::Unknown(_) | Meaning::Parameter { takes_any: true, .. }
                if is_label && subject.is_member && subject.is_data =>
            {
                let names_owner =
                    subject.owners.iter().any(|owner| has_word(mention.before, owner));
                Verdict::Leftover(
                    Reason::NamedArgument,
                    if names_owner || (subject.is_rare() && subject.is_compound()) {
                        Rank::Likely
                    } else {
                        Rank::Possible
                    },
                )
            }
            _ if is_label || !is_same_name || is_other_sort => Verdict::Other,
            _ if matches!(sense.site, SiteKind::Alias(_)) && self.shares_scope(source, sense) => {
                Verdict::Leftover(Reason::SecondBinding, Rank::Likely)
            }
            Meaning::Definitions(defs) if sense.is_definition() => {
                self.of_namesake(source, place, defs[0])
            }
            Meaning::Imported(specifier) if !subject.is_member && self.may_name_home(specifier) => {
                leftover(Reason::UnresolvedImport)
            }
            Meaning::Other | Meaning::OutsideMember if subject.extends_outside && has_receiver => {
                leftover(Reason::UnknownReceiver)
            }
            // An outside type is unlikely to have such a name, so the receiver may have been misread.
            Meaning::OutsideMember
                if subject.is_member && subject.is_compound() && !subject.is_common() =>
            {
                Verdict::Leftover(
                    Reason::UnknownReceiver,
                    if subject.is_unique { Rank::Possible } else { Rank::Unlikely },
                )
            }
            Meaning::Inherited(_)
                if mention.receiver() == "super" && self.is_inside_family(source, mention.line) =>
            {
                Verdict::Leftover(Reason::OutsideBase, Rank::Likely)
            }
            // A mixin calls what the classes that include it define.
            Meaning::Inherited(mixin) if is_dynamic && self.is_defined_below(*mixin) => {
                Verdict::Leftover(Reason::MissingMember, Rank::Likely)
            }
            Meaning::Inherited(_)
                if subject.is_member && (is_dynamic || subject.extends_outside) =>
            {
                Verdict::Leftover(
                    Reason::MissingMember,
                    if subject.is_rare() { Rank::Possible } else { Rank::Unlikely },
                )
            }
            Meaning::Unknown(Gap::Unbound) => {
                let needs_receiver = matches!(
                    family,
                    Some(Family::Python | Family::Script | Family::Go | Family::Php | Family::Rust)
                );
                if subject.is_member && needs_receiver {
                    Verdict::Other
                } else {
                    leftover(Reason::Unbound)
                }
            }
            Meaning::Unknown(Gap::Import) if !subject.is_member || has_receiver => {
                leftover(Reason::UnresolvedImport)
            }
            Meaning::Unknown(Gap::Import) => Verdict::Other,
            // Only a module can stand before a name that is no member.
            Meaning::Unknown(gap) if !subject.is_member && has_receiver => match (
                gap,
                is_dynamic
                    && (mention.before.ends_with(['.', '\'', '"']) || place.shorthand.is_some()),
            ) {
                (Gap::Receiver, true) if !place.senses.iter().any(Sense::is_definition) => {
                    Verdict::Leftover(
                        Reason::UnknownReceiver,
                        if subject.is_rare() && subject.is_compound() {
                            Rank::Possible
                        } else {
                            Rank::Unlikely
                        },
                    )
                }
                _ if family == Some(Family::Go)
                    && !mention.before.ends_with('.')
                    && subject.is_data =>
                {
                    leftover(Reason::UntypedKey)
                }
                _ => Verdict::Other,
            },
            Meaning::Unknown(gap) if self.is_by_elimination(source, *gap, sense) => {
                let form =
                    place.shorthand.map_or(Form::Use(sense.edge(source)), Form::ShorthandKey);
                Verdict::This(form, sense.position())
            }
            Meaning::Unknown(_) if place.senses.iter().any(Sense::is_definition) => {
                Verdict::Leftover(Reason::UntypedKey, self.by_name(mention).max(Rank::Possible))
            }
            Meaning::Unknown(Gap::Member) => leftover(Reason::MissingMember),
            Meaning::Unknown(Gap::OutsideReceiver) if !subject.is_rare() => Verdict::Leftover(
                Reason::UnknownReceiver,
                if subject.resembles_owner(mention.receiver()) {
                    Rank::Possible
                } else {
                    Rank::Unlikely
                },
            ),
            Meaning::Unknown(_) => leftover(Reason::UnknownReceiver),
            _ => Verdict::Other,
        }
    }

    /// Typed code compiles, so a member is some definition's. If no code outside the project can
    /// have defined it, and the project has only one, it is that one.
    fn is_by_elimination(&self, source: &Source, gap: Gap, sense: &Sense) -> bool {
        let (subject, language) = (self.subject, source.language());
        let is_private = match language {
            Language::Go => {
                !subject.name.starts_with(char::is_uppercase)
                    && RelPath::new(&source.path).folder() == RelPath::new(&subject.path).folder()
            }
            _ => subject.name.starts_with('#') && source.path == subject.path,
        };
        let is_narrowed = language == Language::TypeScript
            && gap == Gap::Member
            && subject.is_rare()
            && matches!(sense.site, SiteKind::Use(_));
        subject.is_member && self.is_only_member && (is_private || is_narrowed)
    }

    /// Another definition of the name. Where types are structural, it may have to keep the name.
    fn of_namesake(&self, source: &Source, place: &Place, def: Target) -> Verdict {
        let subject = self.subject;
        let is_key = matches!(
            place.senses[..],
            [Sense { site: SiteKind::Key(_), .. }]
                | [Sense { site: SiteKind::Key(_), .. }, Sense { is_key: false, .. }]
                | [Sense { is_key: false, .. }, Sense { site: SiteKind::Key(_), .. }]
        );
        let is_in_literal = self.codebase.def(def).kind == SymbolKind::Method
            && place.senses.len() == 1
            && self.owner(def).is_none();
        if subject.is_member && (is_key || is_in_literal) && source.family() != Some(Family::Go) {
            return Verdict::Leftover(Reason::UntypedKey, Rank::Possible);
        }
        let is_structural = |&own: &Target| {
            let Some(interface) = self.owner(own) else { return false };
            let (facts, found) = (self.codebase.facts(own.file), self.codebase.def(interface));
            let is_protocol = found.kind == SymbolKind::Interface
                && source.family() == Some(Family::Script)
                || has_word(self.codebase.source(own.file).line(found.line), "Protocol");
            let has = |name: &str| {
                self.owner(def)
                    .zip(self.codebase.inspector(def.file))
                    .is_some_and(|(ty, mut inspector)| !inspector.member(ty, name).is_empty())
            };
            is_protocol
                && found.body.is_some_and(|body| {
                    facts.bindings_in(body).iter().all(|member| has(&facts[member.name]))
                })
        };
        // A Go type can satisfy an interface in ways that the index does not see, as by embedding.
        let is_interface = |def: Target| {
            self.owner(def)
                .is_some_and(|owner| self.codebase.def(owner).kind == SymbolKind::Interface)
        };
        let could_satisfy = |&own: &Target| {
            is_interface(own) != is_interface(def)
                && self
                    .codebase
                    .inspector(def.file)
                    .is_some_and(|mut inspector| inspector.take_the_same(own, def))
        };
        if source.family() == Some(Family::Go)
            && subject.is_member
            && subject.is_callable
            && !is_in_literal
            && self.codebase.def(def).kind.is_callable()
            && self.definitions.iter().any(could_satisfy)
        {
            return Verdict::Leftover(Reason::Structural, Rank::Possible);
        }
        let is_inline_interface = is_in_literal && source.family() == Some(Family::Go);
        if subject.is_member
            && (is_inline_interface
                || self
                    .definitions
                    .iter()
                    .any(|own| is_structural(own) || self.codebase.fits_interface(*own, def)))
        {
            Verdict::Leftover(Reason::Structural, Rank::Likely)
        } else {
            Verdict::Other
        }
    }

    fn owner(&self, def: Target) -> Option<Target> {
        self.codebase.inspector(def.file)?.owner(def)
    }

    fn is_defined_below(&self, base: Target) -> bool {
        self.definitions.iter().any(|&def| {
            self.codebase.inspector(def.file).is_some_and(|mut inspector| {
                inspector.owner(def).is_some_and(|owner| inspector.is_subtype(owner, base))
            })
        })
    }

    /// Whether an import binds the name in a scope that binds the symbol too, as a fallback does.
    fn shares_scope(&self, source: &Source, sense: &Sense) -> bool {
        let (facts, Some(used)) = (&source.facts, sense.used(source)) else { return false };
        let Some(own) = facts.bindings.iter().find(|binding| {
            binding.target == used.expr && facts[binding.name] == *self.subject.name
        }) else {
            return false;
        };
        let is_ours = |binding: &graphflow_syntax::facts::Binding| {
            let meaning = self.codebase.inspector(source.file).map(|mut inspector| {
                inspector.meaning(&graphflow_syntax::facts::Use { expr: binding.target, ..*used })
            });
            binding.target != used.expr
                && matches!(meaning, Some(Meaning::Definitions(defs)) if defs.iter().any(|def| self.definitions.contains(def)))
        };
        // A Rust module and a function can have one name.
        !(source.family() == Some(Family::Rust) && matches!(sense.meaning, Meaning::Module(_)))
            && facts.bindings_of(own.scope, &self.subject.name).iter().any(is_ours)
    }

    fn is_inside_family(&self, source: &Source, line: u32) -> bool {
        let is_around = |def: &Target| {
            def.file == source.file
                && source.symbols.iter().any(|symbol| {
                    symbol.key == self.codebase.def(*def).key && symbol.span.contains(line)
                })
        };
        self.definitions.iter().any(is_around)
    }

    /// Whether an import that seems to be from outside may be of the symbol's module, by an alias that is not known.
    fn may_name_home(&self, specifier: &str) -> bool {
        let mut parts = specifier.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        parts.any(|part| {
            !is_among(part, "src lib index")
                && RelPath::new(&self.subject.path)
                    .without_extension()
                    .split('/')
                    .any(|own| own == part)
        })
    }

    /// Only data crosses from one language to another by its name.
    fn of_other_language(&self, place: &Place, mention: &Mention) -> Verdict {
        let subject = self.subject;
        let is_member = mention.before.ends_with('.')
            || place.senses.iter().any(|sense| sense.is_key || sense.is_definition());
        let is_unresolved =
            place.senses.iter().all(|sense| matches!(sense.meaning, Meaning::Unknown(_)));
        match subject.is_compound()
            && subject.local_to.is_none()
            && ((subject.is_member && subject.is_data && is_member) || is_unresolved)
        {
            true => Verdict::Leftover(Reason::OtherLanguage, Rank::Possible),
            false => Verdict::Other,
        }
    }

    fn of_derived(&self, source: &Source, place: &Place, mention: &Mention) -> Verdict {
        let is_unresolved = place.senses.iter().all(|sense| {
            matches!(
                sense.meaning,
                Meaning::Unknown(_)
                    | Meaning::Inherited(_)
                    | Meaning::Parameter { takes_any: true, .. }
            )
        });
        let is_accessor = ["get", "set", "is"].iter().any(|verb| mention.word.starts_with(verb))
            && source.family() == Some(Family::Jvm);
        let names_owner = self.subject.owners.iter().any(|owner| has_word(&source.text, owner));
        match place.spelling {
            Spelling::Property
                if is_unresolved
                    && source.language() != Language::Java
                    && mention.before.ends_with(['.', '>'])
                    && !mention.after.starts_with('(') =>
            {
                Verdict::Leftover(Reason::Derived, self.by_name(mention))
            }
            Spelling::Compound if is_unresolved => Verdict::Leftover(
                Reason::Derived,
                if names_owner && self.subject.is_unique { Rank::Likely } else { Rank::Possible },
            ),
            Spelling::Compound
                if names_owner && !is_accessor && place.senses.iter().any(Sense::is_definition) =>
            {
                Verdict::Leftover(Reason::Derived, Rank::Likely)
            }
            _ => Verdict::Other,
        }
    }

    fn of_text(&self, source: &Source, mention: &Mention) -> Verdict {
        let (subject, at) = (self.subject, mention.bytes.start);
        let modules = source.document.iter().flat_map(|document| &document.modules);
        if modules.into_iter().any(|module| module.contains(&at))
            || !mention.has_marks_of(&subject.name)
        {
            return Verdict::Other;
        }
        let is_own_code = source.family() == subject.family() && mention.spelling == Spelling::Own;
        let role = self.codebase.snapshot.file(source.file).map_or(Role::Source, |file| file.role);
        let found = match source.context_at(at) {
            Some(Context::Reserved) => None,
            Some(Context::Code) if is_own_code => Some((Reason::Unparsed, self.by_name(mention))),
            Some(Context::Macro) if is_own_code => Some((Reason::Macro, self.by_name(mention))),
            Some(Context::Code | Context::Macro) if source.family() != Some(Family::Shell) => None,
            // A notebook's `%magic` and `!command` lines are read as comments, and can hold code.
            Some(Context::Comment)
                if is_own_code
                    && source.language() == Language::Jupyter
                    && ["\"%", "\"!", "\\n%", "\\n!"]
                        .iter()
                        .any(|start| mention.before.contains(start)) =>
            {
                Some((Reason::Unparsed, self.by_name(mention)))
            }
            Some(Context::Comment) if is_own_code && self.is_documented(source, mention) => {
                return Verdict::This(Form::Use(EdgeKind::Mentions), None);
            }
            Some(Context::Comment) => prose::in_comment(mention),
            Some(Context::Markup) => prose::in_template(subject, mention, self.is_bound_in(source)),
            Some(_) => prose::in_string(subject, mention),
            None if source.family().is_some() && !source.is_parsed => (mention.spelling
                == Spelling::Own)
                .then_some((Reason::Unclassified, Rank::Unlikely)),
            None => prose::in_file(subject, mention, source, role),
        };
        match found {
            Some((reason, _)) if prose::is_history(&source.path) => {
                Verdict::Leftover(reason, Rank::Unlikely)
            }
            Some((reason, rank)) => Verdict::Leftover(reason, rank),
            None => Verdict::Other,
        }
    }

    /// Whether a comment names it in a way that tools read: by a link, or as Go's doc comments begin.
    fn is_documented(&self, source: &Source, mention: &Mention) -> bool {
        let is_above = |def: &Target| {
            def.file == source.file
                && source.symbols.iter().any(|symbol| {
                    symbol.key == self.codebase.def(*def).key && symbol.span.start == mention.line
                })
        };
        let begins_doc = source.family() == Some(Family::Go)
            && mention.before.trim() == "//"
            && self.definitions.iter().any(is_above);
        begins_doc
            || (!self.definitions.is_empty()
                && self.subject.is_unique
                && mention.is_link_to(self.subject))
    }

    /// Whether a component's script has the name, so that its template sees it.
    fn is_bound_in(&self, source: &Source) -> bool {
        source.path == self.subject.path
            || source.facts.bindings.iter().any(|binding| {
                source.facts[binding.name] == *self.subject.name
                    && !matches!(source.facts[binding.target], Expr::Def(_))
            })
    }
}
