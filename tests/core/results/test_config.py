import pytest

from labelquorum.errors import InputError
from labelquorum.results.config import Condition, parse_config


def test_controls_know_their_object_and_stored_values():
    (control,) = parse_config(
        """<View><Text name="t" value="$post.body"/>
        <Choices name="c" toName="t" allowNested="TRUE">
          <View><Choice value="Pet"><Choice value="Kitten" alias="k"/></Choice></View>
        </Choices></View>"""
    )
    assert (control.tag, control.object_tag, control.data_key) == ("choices", "text", "post.body")
    assert [option.path for option in control.options] == [("Pet",), ("Pet", "k")]
    assert control.flag("allownested")


def test_a_rule_on_a_view_holds_for_the_controls_inside():
    controls = parse_config(
        """<View><Text name="t" value="$text"/><Choices name="a" toName="t"/>
        <View visibleWhen="choice-selected" whenTagName="a" whenChoiceValue="x,y"><Rating name="r" toName="t"/></View>
        </View>"""
    )
    rule = Condition("view", "choice-selected", "a", ("x", "y"), "")
    assert [control.conditions for control in controls] == [(), (rule,)]


def test_a_config_saved_on_windows_reads_the_same():
    xml = '<View>\n<Text name="t" value="$text"/><Choices name="c" toName="t"><Choice value="é"/></Choices></View>\n'
    assert parse_config(xml.replace("\n", "\r\n").encode("utf-8-sig")) == parse_config(xml)


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<!DOCTYPE View [<!ENTITY a "b">]><View>&a;</View>', "DTD or entities"),
        ("<View><Choices></View>", "as XML"),
        ('<View><Text name="t" value="$text"/></View>', "no control"),
        ("<View>" * 200 + "</View>" * 200, "nest deeper"),
    ],
    ids=["entities", "broken", "no control", "deep"],
)
def test_an_unusable_config_is_refused_with_the_cause(xml, cause):
    with pytest.raises(InputError, match=cause):
        parse_config(xml)


def test_a_labels_own_limit_outranks_its_controls():
    (control,) = parse_config(
        """<View><Text name="t" value="$text"/><Labels name="l" toName="t" maxUsages="3">
        <Label value="a" maxUsages="1"/><View><Label value="b"/></View></Labels></View>"""
    )
    assert [option.max_usages for option in control.options] == [1, 3]
