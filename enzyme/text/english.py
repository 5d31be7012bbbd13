"""What a suffix stemmer does not know about English."""

import re

_STOPWORDS = """
a about after again all also am an and any are as at be because been before being both but by can could d did didn do
does doesn doing don for from had has have having he her here hers him his how i if in into is isn it its just ll m me
more most my no nor not of on once only or other our ours re s she should so some such t than that the their theirs
them then there these they this those through to too until us ve very was wasn we were what when where which while who
whom why will with would you your yours
"""
# A question asks "when did I buy", and the note says "bought".
_IRREGULAR = """
become:became begin:began,begun break:broke,broken bring:brought build:built burn:burnt buy:bought catch:caught
child:children choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn dream:dreamt drink:drank,drunk
drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown
foot:feet forget:forgot,forgotten forgive:forgave,forgiven freeze:froze,frozen get:got,gotten give:gave,given
go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led
learn:learnt leave:left lend:lent lose:lost make:made man:men mean:meant meet:met mouse:mice pay:paid ride:rode,ridden
ring:rang run:ran say:said see:saw,seen seek:sought sell:sold send:sent shake:shook,shaken show:shown sing:sang,sung
sink:sank,sunk sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen swim:swam,swum take:took,taken
teach:taught tear:tore,torn tell:told think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke,woken
wear:wore,worn win:won woman:women write:wrote,written
"""

# Worth matching in a query, but never worth naming as what some notes are about.
FILLER = """
above across against ago almost along already although always among another anything around ask away back bad best
better between big bit come could day does down during each either else enough even ever every everything far feel few
find first get give go good got great hey keep kind know last later least less let like little long look lot make many
may maybe mean might month much must need never new next nothing now off often okay old one onto out over own put quite
rather really right same say see seem since something soon still sure take tell thank thing think though three time two
under upon use want way week well whether whole within without year yes yet
"""

FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")

# After a determiner, these stopwords are nouns that a person may well look for.
DETERMINERS = ("the", "a", "my", "our", "your", "his", "her", "their")
STOPWORD_NOUNS = ("will", "can", "being")

STOPWORDS = frozenset(_STOPWORDS.split())
BASE_FORMS = {
    form: base for base, forms in (entry.split(":") for entry in _IRREGULAR.split()) for form in forms.split(",")
}
