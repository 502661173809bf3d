"""Broader words for English health terms. WordNet lacks most of today's drugs, and may not be installed.

A term is listed only if it has no other common sense, so "stroke", "shingles" and "depression" are not.
"""

import re
from collections.abc import Iterable

_MEDICATION, _DISEASE = ("medication", "drug"), ("disease", "health-condition")
# Between spaces, whole words and then endings. Those of drugs are stems of their international names.
_TERMS = {
    ("antibiotic", *_MEDICATION): (
        "antibiotic penicillin metronidazole nitrofurantoin trimethoprim cephalexin cefalexin ceftriaxone "
        "vancomycin clindamycin gentamicin augmentin bactrim keflex",
        "cillin floxacin cycline thromycin penem",
    ),
    ("painkiller", *_MEDICATION): (
        "painkiller aspirin paracetamol acetaminophen naproxen diclofenac meloxicam tramadol codeine "
        "oxycodone hydrocodone tylenol advil aleve motrin vicodin percocet oxycontin",
        "profen coxib",
    ),
    _MEDICATION: (
        "medication meds insulin metformin warfarin heparin digoxin levothyroxine thyroxine prednisone "
        "prednisolone dexamethasone hydrocortisone albuterol salbutamol montelukast gabapentin pregabalin "
        "sertraline citalopram escitalopram venlafaxine bupropion trazodone mirtazapine buspirone zolpidem "
        "quetiapine olanzapine clozapine aripiprazole risperidone haloperidol lamotrigine levetiracetam "
        "carbamazepine valproate topiramate phenytoin methylphenidate donepezil levodopa furosemide "
        "spironolactone clopidogrel amiodarone diltiazem verapamil carvedilol ezetimibe allopurinol "
        "methotrexate hydroxychloroquine tamoxifen tamsulosin finasteride cetirizine loratadine ondansetron "
        "famotidine ranitidine glipizide gliclazide naloxone naltrexone buprenorphine methadone "
        "cyclobenzaprine baclofen isotretinoin antidepressant antihistamine anticoagulant antipsychotic "
        "statin ozempic wegovy mounjaro lipitor crestor zoloft prozac lexapro wellbutrin xanax valium ativan "
        "klonopin ambien adderall ritalin abilify seroquel lyrica cymbalta singulair ventolin eliquis "
        "xarelto plavix coumadin humira synthroid nexium prilosec viagra cialis benadryl zyrtec claritin "
        "truvada suboxone lasix lantus jardiance omeprazole diazepam oxazepam imipramine acyclovir aciclovir "
        "losartan lovastatin benazepril quinapril sotalol labetalol semaglutide dulaglutide tirzepatide",
        "olol opril april ipril sartan vastatin dipine oprazole eprazole azepam azolam oxetine triptyline "
        "ipramine triptan gliptin gliflozin glitazone glutide xaban gatran aparin thiazide conazole umab "
        "ximab tinib ciclovir cyclovir navir fovir gravir afil dronate taxel platin",
    ),
    ("cancer", *_DISEASE): (
        "leukemia leukaemia lymphoma melanoma myeloma mesothelioma carcinoma sarcoma glioblastoma",
        "carcinoma sarcoma",
    ),
    _DISEASE: (
        "diabetes asthma pneumonia influenza flu covid tuberculosis malaria measles mumps chickenpox cholera "
        "syphilis gonorrhea gonorrhoea herpes rabies tetanus ebola dengue copd emphysema cirrhosis lupus "
        "psoriasis eczema glaucoma osteoporosis endometriosis gout sclerosis otitis",
        "itis",
    ),
    ("health-condition",): (
        "epilepsy dementia autism adhd ptsd ocd schizophrenia psychosis anorexia bulimia insomnia dyslexia "
        "migraine hypertension hypotension obesity anemia anaemia sepsis embolism thrombosis aneurysm angina "
        "arrhythmia hernia ulcer concussion allergy nausea diarrhea diarrhoea constipation incontinence "
        "infertility tinnitus apnea apnoea edema oedema sciatica scoliosis alcoholism dizziness uti hiv",
        "myalgia ralgia cardia plegia thyroidism glycemia glycaemia kalemia natremia lipidemia cytopenia "
        "neuropathy myopathy nephropathy retinopathy encephalopathy",
    ),
    ("surgery", "medical-procedure"): ("caesarean cesarean", "ectomy oplasty"),
    ("medical-procedure",): (
        "biopsy dialysis chemotherapy chemo radiotherapy physiotherapy vaccination colonoscopy endoscopy "
        "gastroscopy laparoscopy bronchoscopy cystoscopy arthroscopy mammography angiography",
        "",
    ),
    ("doctor", "person"): (
        "physician surgeon psychiatrist pediatrician paediatrician obstetrician cardiologist oncologist "
        "neurologist dermatologist urologist gynecologist gynaecologist radiologist rheumatologist "
        "endocrinologist gastroenterologist ophthalmologist anesthesiologist",
        "",
    ),
}
_LEAST_STEM = 3
# The public words that have such an ending by chance.
_BY_CHANCE = re.compile(
    ".*lololol|(kuwa|caenorhabd|cap|pol|paph|senior|laurina|meph|imm|graff|margar|com|sam|bil|arvan|mora"
    "|cerat|mer)itis|procardia|cardioplegia|anthracycline|israfil"
)


def health_terms(public_words: Iterable[str]) -> dict[str, list[str]]:
    """The listed terms, and those of `public_words` with a telling ending, each with its broader words."""
    by_ending = {ending: kinds for kinds, (_, endings) in _TERMS.items() for ending in endings.split()}
    endings = tuple(by_ending)
    telling = re.compile(f"[a-z]{{{_LEAST_STEM},}}?({'|'.join(endings)})")
    candidates = (word for word in public_words if word.endswith(endings) and not _BY_CHANCE.fullmatch(word))
    matches = map(telling.fullmatch, candidates)
    found = {match[0]: list(by_ending[match[1]]) for match in matches if match}
    return found | {word: list(kinds) for kinds, (words, _) in _TERMS.items() for word in words.split()}
