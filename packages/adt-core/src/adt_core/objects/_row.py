"""The columns of the table of object types: what a row can say, and what it says by default."""

from collections.abc import Mapping
from enum import Enum, Flag, auto

from attrs import field, frozen

from adt_core.errors import InvalidInput

MAIN = "main"
LAST = 1000
"""The `order` of a type that no other type builds on."""


class Verb(Flag):
    """What can be done with the objects of a type."""

    READ = auto()
    CREATE = auto()
    UPDATE = auto()
    DELETE = auto()
    ACTIVATE = auto()
    ALL = READ | CREATE | UPDATE | DELETE | ACTIVATE


class Content(Enum):
    """What an object consists of."""

    ABAP = auto()
    DDL = auto()
    """Source text in one of the CDS and dictionary languages."""
    XML = auto()
    """Source text that is XML, as that of a transformation."""
    JSON = auto()
    """Source text that is JSON, in SAP's ABAP file format. It holds the description too."""
    DOCUMENT = auto()
    """No source: the XML document at the object's URI is the object."""


class Category(Enum):
    """The headings under which the users of an object are listed, in their order."""

    VIEWS = "projectionViews"
    BEHAVIORS = "bdefs"
    SERVICES = "serviceDefinitions"
    BINDINGS = "serviceBindings"
    ROLES = "accessControls"
    ANNOTATIONS = "metadataExtensions"
    CODE = "abapConsumers"
    TABLES = "tables"
    DOCUMENTS = "documentation"
    OTHER = "other"


@frozen(kw_only=True)
class AsExtension:
    """How a create request says that the new object extends another."""

    attributes: Mapping[str, str] = field(factory=dict)
    """Root attributes that replace the type's usual ones."""
    base_key: str = ""
    """The template property that names the extended object."""
    interface_key: str = ""
    """The template property that names the interface through which it is extended."""


@frozen(kw_only=True, eq=False, repr=False)
class ObjectType:
    """One kind of repository object: how ADT addresses it, and how it differs from others."""

    # Names
    name: str
    """The short code that tools take and print. Tables and structures share one."""
    code: str
    """ADT's code, such as `CLAS/OC`."""
    label: str
    aliases: tuple[str, ...] = ()

    # Protocol
    collection: str
    """The path under `/sap/bc/adt/`. `{group}` stands for the function group."""
    media_type: str
    """The part after `application/vnd.sap.adt.`"""
    root: str
    """The root element of the object's XML document."""
    namespace: str
    """The root element's namespace, after `http://www.sap.com/`."""
    verbs: Verb = Verb.ALL
    is_server_driven: bool = False
    """SAP's generic framework serves it, which wants exact media types and can leave orphans."""

    # Content
    content: Content = Content.ABAP
    includes: tuple[str, ...] = ()
    """The source parts beside the main one."""
    has_members: bool = False
    """Other objects belong to it, and their sources are part of its code."""
    needs_main_program: bool = False
    """It is checked, activated and tested only within a program that includes it."""
    has_signature: bool = False
    """Its source opens with parameters, which can also be given apart from the body."""
    is_hooked: bool = False
    """Its source stands in an `ENHANCEMENT` block, which runs at a place in another object."""
    text_pool: str | None = None
    """Its collection under `textelements/`, if it has text symbols."""
    opening: str = ""
    """A pattern for the words before the object's name, by which a DDL source is recognized."""
    file_extension: str = field()
    """The extension of a source file, as abapGit has it. Empty for a type without source."""
    outside_adt: str = ""
    """What an object holds that ADT does not serve, and so cannot restore after a deletion."""
    max_name: int = 30
    max_description: int = 60

    # Place among the other types
    order: int = LAST
    """Objects are created and activated in rising order, where their sources do not tell."""
    category: Category = field()
    is_dictionary: bool = False
    """It is a classic dictionary object. abapGit keeps those as XML only."""
    shapes_tables: bool = False
    """Its activation can change database tables, and so lose their data."""
    enhances: bool = False
    """It changes what other objects do, whichever packages they are in."""
    is_global_type: bool = False
    """Its name is a global ABAP type. No two objects of such types can share a name."""
    borrows_name: bool = False
    """It is commonly named like the object that it accompanies."""
    is_object_oriented: bool = False
    """It is a class or an interface, and so has methods and a public section."""
    is_classic_program: bool = False
    """It has screens, selection texts and the attribute for fixed-point arithmetic."""
    holds_tests: bool = False
    """Test classes can stand in it, or in the main program that it is part of."""
    has_dependencies: bool = field()
    """The objects that it uses can be read from its source."""
    is_lintable: bool = field()
    """abaplint can read its source."""
    has_api_state: bool = True
    """It can be released under a stability contract."""

    # Creating, deleting, versions and transport
    create_attributes: Mapping[str, str] = field(factory=dict)
    """Attributes of the root element in a create request."""
    attributes_by_source: Mapping[str, Mapping[str, str]] = field(factory=dict)
    """Those that replace them if the first source matches a pattern."""
    create_content_type: str = ""
    """The whole `Content-Type` of a create request, if it is not the media type."""
    as_extension: AsExtension | None = None
    """Set if an object has to be created as an extension in order to be one."""
    can_be_cloned: bool = True
    """A copy under another name works beside the original."""
    is_publishable: bool = False
    """It can be published as a service, and SAP does not delete it while it is."""
    delete_leaves_lock: bool = False
    """A plain DELETE can leave an enqueue that blocks creating the object again."""
    version_feeds: tuple[str, ...] = field()
    """The paths to try for its versions, below its URI. `{part}` stands for the source part."""
    transport_parts: tuple[str, ...] = ()
    """The `LIMU` types of its parts, whose names in a transport start with the object's."""

    @file_extension.default
    def _usual_extension(self) -> str:
        ddl = "acds" if self.is_server_driven else f"as{self.directory_type.lower()}"
        usual = {Content.ABAP: "abap", Content.DDL: ddl, Content.JSON: "json"}
        return usual.get(self.content, "")

    @category.default
    def _usual_category(self) -> Category:
        return Category.CODE if self.content is Content.ABAP else Category.OTHER

    @has_dependencies.default
    @is_lintable.default
    def _is_abap(self) -> bool:
        return self.content is Content.ABAP

    @version_feeds.default
    def _usual_feeds(self) -> tuple[str, ...]:
        return () if self.content is Content.DOCUMENT else ("source/main/versions",)

    @property
    def directory_type(self) -> str:
        """The type of its main object in the object directory (TADIR) and in transports."""
        return self.code.partition("/")[0]

    @property
    def source_media_type(self) -> str:
        """The `Content-Type` of its source."""
        return "application/json" if self.content is Content.JSON else "text/plain; charset=utf-8"

    @property
    def in_group(self) -> bool:
        """Whether its objects belong to a function group."""
        return "{group}" in self.collection

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of its source parts, the main one first."""
        return (MAIN, *self.includes)

    def part(self, include: str | None) -> str:
        """The checked name of a source part, `main` if none is given."""
        part = (include or MAIN).strip().lower()
        if part not in self.parts:
            raise InvalidInput(
                f"A {self.label} has no include {include!r}. It has: {', '.join(self.parts)}."
            )
        return part

    def require(self, verb: Verb) -> None:
        """Raise `InvalidInput` unless `verb` can be done with its objects."""
        if verb not in self.verbs:
            raise InvalidInput(f"Cannot {str(verb.name).lower()} objects of type {self.name}.")

    def __repr__(self) -> str:
        return f"<ObjectType {self.code}>"
