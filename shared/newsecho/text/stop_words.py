"""Words that say nothing of a text's subject.

One list serves both languages, because a post's language is often missing or wrong. So a function word of
one language that is a content word of the other ("era", "sob", "son", "ate") is left out.
"""

import string

_ENGLISH = """
a an the this that these those some any each every all both either neither no none other another such same
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves
who whom whose which what when where why how whether
am is are was were be been being have has had having do does did doing
will would shall should can cannot could might must
im ive youre youve hes shes theyre theyve weve thats theres whats
isnt arent wasnt werent dont doesnt didnt hasnt havent hadnt cant couldnt wont wouldnt shouldnt aint
and or but nor so yet if then than because as although though while unless until since
of in on at by for with to from into onto about above below over under up down out off through
between among during before after again against upon within
not only just very too also even ever here there now more most much own
rt mt via amp u ur
"""

_PORTUGUESE = """
o a os as um uma uns umas de do da dos das dum duma em no na nos nas num numa ao aos à às
por pelo pela pelos pelas para pra pro pras com sem sobre entre até desde após
e ou mas nem que se como quando onde porque porquê pois porém embora enquanto
eu tu ele ela nós vós eles elas você vocês me te lhe lhes mim ti si comigo
meu minha meus minhas teu tua teus tuas seu sua seus suas nosso nossa nossos nossas dele dela deles delas
este esta estes estas isto esse essa esses essas isso aquele aquela aqueles aquelas aquilo
deste desta disto desse dessa disso neste nesta nisto nesse nessa nisso
qual quais quem cujo cuja outro outra outros outras mesmo mesma todo toda todos todas cada
ser sou é somos foi fui foram eram será serão seria seja sejam sendo sido fosse
estar estou está estamos estão estava estavam esteve
ter tenho tem têm temos tinha tinham teve terá há havia vai vão vou
não nao sim já ja mais menos muito muita muitos muitas também tambem só ainda aqui ali lá aí então assim
q pq vc vcs tb tbm tá ta tô né
"""

STOP_WORDS = frozenset([*_ENGLISH.split(), *_PORTUGUESE.split(), *string.ascii_lowercase])
